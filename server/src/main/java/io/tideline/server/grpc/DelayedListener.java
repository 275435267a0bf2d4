package io.tideline.server.grpc;

import io.grpc.Metadata;
import io.grpc.ServerCall;
import io.grpc.Status;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A placeholder for a call's listener that does not exist yet, which replays the events to it later. They are few: gRPC
 * delivers no message before the service asks for one. Belongs to the call's loop.
 */
final class DelayedListener<I> extends ServerCall.Listener<I> {
    private static final Logger LOG = LoggerFactory.getLogger(DelayedListener.class);

    private final ServerCall<I, ?> call;
    private final Queue<Consumer<ServerCall.Listener<I>>> missed = new ArrayDeque<>();
    private ServerCall.@Nullable Listener<I> real;

    DelayedListener(ServerCall<I, ?> call) {
        this.call = call;
    }

    /** Events that the listener causes meanwhile join the queue, so it is never called from within itself. */
    void start(Supplier<ServerCall.Listener<I>> open) {
        ServerCall.Listener<I> listener = new ServerCall.Listener<>() {};
        try {
            listener = open.get();
            while (!missed.isEmpty()) {
                missed.remove().accept(listener);
            }
        } catch (RuntimeException e) {
            LOG.debug("{} failed", call.getMethodDescriptor().getFullMethodName(), e);
            call.close(Status.fromThrowable(e), new Metadata());
        } finally {
            real = listener;
        }
    }

    @Override
    public void onMessage(I message) {
        tell(listener -> listener.onMessage(message));
    }

    @Override
    public void onHalfClose() {
        tell(ServerCall.Listener::onHalfClose);
    }

    @Override
    public void onCancel() {
        tell(ServerCall.Listener::onCancel);
    }

    @Override
    public void onComplete() {
        tell(ServerCall.Listener::onComplete);
    }

    @Override
    public void onReady() {
        tell(ServerCall.Listener::onReady);
    }

    private void tell(Consumer<ServerCall.Listener<I>> event) {
        if (real == null) {
            missed.add(event);
        } else {
            event.accept(real);
        }
    }
}
