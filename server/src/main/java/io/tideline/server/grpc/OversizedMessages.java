package io.tideline.server.grpc;

import io.grpc.Context;
import io.grpc.Metadata;
import io.grpc.ServerStreamTracer;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import io.tideline.wire.OversizedRequest;
import io.tideline.wire.Transport;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A watch on each call for a message over gRPC's size limit. gRPC refuses such a message by its length, before any
 * marshaller sees it, and resets the stream, which a client sees as {@code CANCELLED}. Only a tracer hears of it in time
 * to send the cause ahead of the reset.
 */
final class OversizedMessages extends ServerStreamTracer.Factory {
    private static final Context.Key<Tracer> TRACER = Context.key("oversized-messages");

    /** Gives the current call's refusal to {@code refuse}, on the connection's loop, if it gets such a message. */
    static void onRefusal(Consumer<StatusRuntimeException> refuse) {
        TRACER.get().refuse = refuse;
    }

    @Override
    public ServerStreamTracer newServerStreamTracer(String method, Metadata headers) {
        return new Tracer();
    }

    private static final class Tracer extends ServerStreamTracer {
        private @Nullable Consumer<StatusRuntimeException> refuse;

        @Override
        public Context filterContext(Context context) {
            return context.withValue(TRACER, this);
        }

        @Override
        public void streamClosed(Status status) {
            if (refuse != null && isTooLarge(status)) {
                refuse.accept(OversizedRequest.refusal(
                        "A request may have %d bytes with its records. Split it, or write so large a batch with a Kafka client."
                                .formatted(Transport.MAX_MESSAGE_BYTES)));
            }
        }

        /** The broker's own refusals have the same code. */
        private static boolean isTooLarge(Status status) {
            return status.getCode() == Status.Code.RESOURCE_EXHAUSTED
                    && String.valueOf(status.getDescription()).startsWith("gRPC message exceeds maximum size");
        }
    }
}
