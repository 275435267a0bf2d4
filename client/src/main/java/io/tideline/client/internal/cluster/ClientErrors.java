package io.tideline.client.internal.cluster;

import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.concurrent.CompletionException;

/** Helpers that say which failures are retriable, and build those that several kinds of client raise. */
public final class ClientErrors {
    /** How long an unknown topic is retried, because brokers learn of a new topic at different moments. */
    public static final Duration NEW_TOPIC_GRACE = Duration.ofSeconds(1);

    private ClientErrors() {}

    public static boolean isRetriable(ApiException failure) {
        return switch (failure.code()) {
            case NOT_LEADER,
                    NOT_CONTROLLER,
                    NOT_COORDINATOR,
                    COORDINATOR_LOADING,
                    CONCURRENT_TRANSACTIONS,
                    UNSTABLE_OFFSETS,
                    STALE_MEMBER_EPOCH,
                    UNAVAILABLE,
                    TIMED_OUT,
                    NOT_ENOUGH_REPLICAS,
                    OFFSET_NOT_AVAILABLE,
                    STORAGE_FAILURE -> true;
            default -> false;
        };
    }

    /**
     * Whether the failure is one of authentication or authorization, and so says nothing about the cluster's health.
     */
    public static boolean isAuthFailure(ApiException failure) {
        return failure.code() == ErrorCode.NOT_AUTHORIZED || failure.code() == ErrorCode.AUTHENTICATION_FAILED;
    }

    /** Whether a produce or fetch error is worth a retry. Only metadata can show that a topic is really gone. */
    public static boolean isRetriableOnStream(ApiException failure) {
        return isRetriable(failure) || failure.code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    }

    /** Throws the error of a response, if it has one. */
    public static void check(boolean hasError, io.tideline.v1.Error error) {
        if (hasError) {
            throw new ApiException(error);
        }
    }

    /** Unwraps the {@link ApiException} with which a future of {@link ClusterConnection} completed. */
    public static ApiException from(Throwable error) {
        Throwable cause = error instanceof CompletionException && error.getCause() != null ? error.getCause() : error;
        return cause instanceof ApiException failure ? failure : new ApiException(ErrorCode.INTERNAL, cause.toString());
    }

    /** Overrides whether the outcome is unknown, since only the caller knows about the earlier attempts. */
    public static ApiException withOutcome(ApiException failure, boolean unknown) {
        return new ApiException(
                failure.toProto().toBuilder().setOutcomeUnknown(unknown).build());
    }

    static ApiException noLeader(PartitionName partition) {
        return new ApiException(
                ErrorCode.NOT_LEADER,
                "%s has no live leader. 'tideline topic describe %s' shows which brokers to bring back."
                        .formatted(partition, partition.topic()));
    }

    public static ApiException noSuchPartition(PartitionName partition, int count) {
        return new ApiException(
                ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                "Topic '%s' has no partition %d. Its partitions are 0 to %d."
                        .formatted(partition.topic(), partition.partition(), count - 1));
    }

    public static ApiException timedOut(String setting, Duration timeout, ApiException lastCause) {
        return new ApiException(
                ErrorCode.TIMED_OUT,
                "Gave up after %d ms (%s). Last cause: %s"
                        .formatted(timeout.toMillis(), setting, lastCause.getMessage()));
    }
}
