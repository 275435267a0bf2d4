package io.tideline.server.grpc;

import com.google.protobuf.InvalidProtocolBufferException;
import io.grpc.ForwardingServerCallListener.SimpleForwardingServerCallListener;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCall;
import io.grpc.ServerCallHandler;
import io.grpc.ServerInterceptor;
import io.grpc.ServerInterceptors;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;
import java.io.InputStream;
import java.util.Objects;

/**
 * An interceptor that ends a call with the status that its marshaller or its service throws for a request. gRPC by
 * itself takes any such exception for a fault of the server, and tells the client only {@code UNKNOWN}.
 */
final class StatusRelay implements ServerInterceptor {
    private static final MethodDescriptor.Marshaller<InputStream> UNPARSED = new MethodDescriptor.Marshaller<>() {
        @Override
        public InputStream stream(InputStream message) {
            return message;
        }

        @Override
        public InputStream parse(InputStream message) {
            return message;
        }
    };

    private StatusRelay() {}

    /** Moves parsing behind the interceptor, where its exceptions can be caught. The streams pass through uncopied.
     * This must be the outermost layer: gRPC closes a stream once it is delivered, so a {@link DelayedListener} cannot keep one. */
    static ServerServiceDefinition around(ServerServiceDefinition service) {
        return ServerInterceptors.intercept(
                ServerInterceptors.useMarshalledMessages(service, UNPARSED), new StatusRelay());
    }

    @Override
    public <I, O> ServerCall.Listener<I> interceptCall(
            ServerCall<I, O> call, Metadata headers, ServerCallHandler<I, O> next) {
        var listener = new Refusing<>(call, next.startCall(call, headers));
        OversizedMessages.onRefusal(listener::refuse);
        return listener;
    }

    private static final class Refusing<I> extends SimpleForwardingServerCallListener<I> {
        private final ServerCall<I, ?> call;
        private boolean refused;

        Refusing(ServerCall<I, ?> call, ServerCall.Listener<I> service) {
            super(service);
            this.call = call;
        }

        void refuse(StatusRuntimeException refusal) {
            if (!refused) {
                refused = true;
                // Cancel first, so that the service sends nothing more on a call that is closed.
                super.onCancel();
                call.close(statusOf(refusal), trailersOf(refusal));
            }
        }

        @Override
        public void onMessage(I message) {
            try {
                if (!refused) {
                    super.onMessage(message);
                }
            } catch (StatusRuntimeException refusal) {
                refuse(refusal);
            }
        }

        @Override
        public void onHalfClose() {
            if (!refused) {
                super.onHalfClose();
            }
        }

        @Override
        public void onReady() {
            if (!refused) {
                super.onReady();
            }
        }

        @Override
        public void onCancel() {
            if (!refused) {
                super.onCancel();
            }
        }

        @Override
        public void onComplete() {
            if (!refused) {
                super.onComplete();
            }
        }
    }

    /** gRPC's own marshaller reports bytes that are not protobuf as {@code INTERNAL}, though the sender is at fault. */
    private static Status statusOf(StatusRuntimeException refusal) {
        return refusal.getCause() instanceof InvalidProtocolBufferException malformed
                ? Status.INVALID_ARGUMENT.withDescription(
                        "The message is not valid protobuf: " + malformed.getMessage())
                : refusal.getStatus();
    }

    private static Metadata trailersOf(StatusRuntimeException refusal) {
        return Objects.requireNonNullElseGet(refusal.getTrailers(), Metadata::new);
    }
}
