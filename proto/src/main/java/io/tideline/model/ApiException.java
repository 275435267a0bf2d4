package io.tideline.model;

import io.tideline.v1.ErrorCode;
import io.tideline.v1.Leader;
import org.jspecify.annotations.Nullable;

/** An error to return to a request's sender. It is an expected outcome and not a bug, so it has no stack trace. */
public class ApiException extends RuntimeException {
    private static final long serialVersionUID = 1;

    private final io.tideline.v1.Error error;

    /** Creates the failure of a request that changed nothing. */
    public ApiException(ErrorCode code, String message) {
        this(io.tideline.v1.Error.newBuilder().setCode(code).setMessage(message).build());
    }

    public ApiException(io.tideline.v1.Error error) {
        super(error.getMessage(), null, false, false);
        this.error = error;
    }

    public ErrorCode code() {
        return error.getCode();
    }

    public boolean isOutcomeUnknown() {
        return error.getOutcomeUnknown();
    }

    public @Nullable Leader leader() {
        return error.hasLeader() ? error.getLeader() : null;
    }

    /** The same failure, for a request that may have taken effect all the same. */
    public ApiException withOutcomeUnknown() {
        return new ApiException(error.toBuilder().setOutcomeUnknown(true).build());
    }

    public ApiException withLeader(int brokerId, int leaderEpoch) {
        return new ApiException(error.toBuilder()
                .setLeader(Leader.newBuilder().setBrokerId(brokerId).setEpoch(leaderEpoch))
                .build());
    }

    @Override
    public String getMessage() {
        return error.getMessage();
    }

    public io.tideline.v1.Error toProto() {
        return error;
    }
}
