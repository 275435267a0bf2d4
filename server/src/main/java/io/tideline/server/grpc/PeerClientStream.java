package io.tideline.server.grpc;

import io.grpc.CallOptions;
import io.grpc.ClientCall;
import io.grpc.ClientStreamTracer;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import io.tideline.wire.Framed;
import java.util.concurrent.atomic.AtomicLong;

/** The calling end of a stream to another broker, on a connection of its own that ends with it. */
final class PeerClientStream<O, I> implements BidiStream<O> {
    private final ManagedChannel channel;
    private final ClientCall<O, I> call;
    private final Loop loop;
    private final AtomicLong receivedBytes = new AtomicLong();
    private boolean closed;

    PeerClientStream(ManagedChannel channel, MethodDescriptor<O, I> method, Loop loop) {
        this.channel = channel;
        this.call = channel.newCall(method, CallOptions.DEFAULT.withStreamTracerFactory(new ByteCounter()));
        this.loop = loop;
    }

    /** Every event goes through the loop's queue, because gRPC raises some from its name resolver's thread. */
    void start(BidiStream.Listener<I> listener) {
        call.start(
                new ClientCall.Listener<>() {
                    @Override
                    public void onMessage(I message) {
                        loop.execute(() -> {
                            if (!closed) {
                                listener.onMessage(message);
                            } else if (message instanceof Framed<?> unwanted) {
                                unwanted.release();
                            }
                        });
                    }

                    @Override
                    public void onReady() {
                        loop.execute(() -> {
                            if (!closed) {
                                listener.onReady();
                            }
                        });
                    }

                    @Override
                    public void onClose(Status status, Metadata trailers) {
                        loop.execute(() -> {
                            if (!closed) {
                                abort("it was closed");
                                listener.onClosed(describe(status));
                            }
                        });
                    }
                },
                new Metadata());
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
    public long receivedBytes() {
        return receivedBytes.get();
    }

    @Override
    public void finish() {
        if (!closed) {
            closed = true;
            call.halfClose();
            channel.shutdown();
        }
    }

    @Override
    public void abort(String reason) {
        if (!closed) {
            closed = true;
            call.cancel(reason, null);
            channel.shutdownNow();
        }
    }

    private static String describe(Status status) {
        Throwable cause = status.getCause();
        return status.getCode() + ", " + (cause != null ? cause.getMessage() : status.getDescription());
    }

    private final class ByteCounter extends ClientStreamTracer.Factory {
        @Override
        public ClientStreamTracer newClientStreamTracer(ClientStreamTracer.StreamInfo info, Metadata headers) {
            return new ClientStreamTracer() {
                @Override
                public void inboundWireSize(long bytes) {
                    receivedBytes.addAndGet(bytes);
                }
            };
        }
    }
}
