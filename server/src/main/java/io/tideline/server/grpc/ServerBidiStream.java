package io.tideline.server.grpc;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.Status;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import io.tideline.server.netty.EventLoops;
import io.tideline.wire.Framed;
import java.util.function.Function;

/** The serving end of a gRPC stream. With a direct executor, gRPC calls it on the connection's event loop. */
final class ServerBidiStream<I, O> implements BidiStream<O> {
    private final ServerCall<I, O> call;
    private final Loop loop;
    private boolean closed;

    private ServerBidiStream(ServerCall<I, O> call, Loop loop) {
        this.call = call;
        this.loop = loop;
    }

    static <I, O> ServerCallHandler<I, O> handler(
            EventLoops loops, Function<BidiStream<O>, BidiStream.Listener<I>> accept) {
        return (call, headers) -> {
            call.sendHeaders(new Metadata());
            ServerBidiStream<I, O> link = new ServerBidiStream<>(call, loops.current());
            return link.relayTo(accept.apply(link));
        };
    }

    @Override
    public Loop loop() {
        return loop;
    }

    @Override
    public boolean isReady() {
        return !closed && call.isReady();
    }

    @Override
    public void send(O message) {
        call.sendMessage(message);
    }

    @Override
    public void requestMessage() {
        if (!closed) {
            call.request(1);
        }
    }

    @Override
    public void finish() {
        close(Status.OK);
    }

    @Override
    public void abort(String reason) {
        close(Status.ABORTED.withDescription(reason));
    }

    private void close(Status status) {
        if (!closed) {
            closed = true;
            call.close(status, new Metadata());
        }
    }

    private ServerCall.Listener<I> relayTo(BidiStream.Listener<I> listener) {
        return new ServerCall.Listener<>() {
            @Override
            public void onMessage(I message) {
                if (!closed) {
                    listener.onMessage(message);
                } else if (message instanceof Framed<?> unwanted) {
                    unwanted.release();
                }
            }

            @Override
            public void onReady() {
                if (!closed) {
                    listener.onReady();
                }
            }

            @Override
            public void onHalfClose() {
                if (!closed) {
                    listener.onEndOfInput();
                }
            }

            @Override
            public void onCancel() {
                ended("the connection was closed");
            }

            @Override
            public void onComplete() {
                ended("the stream failed");
            }

            private void ended(String reason) {
                if (!closed) {
                    closed = true;
                    listener.onClosed(reason);
                }
            }
        };
    }
}
