package io.tideline.wire;

import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.StatusRuntimeException;

/** The gRPC error for a request over a size limit. Unlike other {@code RESOURCE_EXHAUSTED} errors, it is permanent. */
public final class OversizedRequest {
    /** A negative value is gRPC's standard way to say "do not retry". */
    private static final Metadata.Key<String> PUSHBACK =
            Metadata.Key.of("grpc-retry-pushback-ms", Metadata.ASCII_STRING_MARSHALLER);

    private static final String NEVER = "-1";

    private OversizedRequest() {}

    public static StatusRuntimeException refusal(String limit) {
        Metadata trailers = new Metadata();
        trailers.put(PUSHBACK, NEVER);
        return Status.RESOURCE_EXHAUSTED.withDescription(limit).asRuntimeException(trailers);
    }

    public static boolean isRefusal(Throwable error) {
        Metadata trailers = Status.trailersFromThrowable(error);
        return Status.fromThrowable(error).getCode() == Status.Code.RESOURCE_EXHAUSTED
                && trailers != null
                && NEVER.equals(trailers.get(PUSHBACK));
    }
}
