package io.tideline.client.internal.cluster;

import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.concurrent.CompletionException;

/** Helpers that say which failures are retriable, and build those that several kinds of client raise. */
public final class Failures {
    /** How long an unknown topic is retried, because brokers learn of a new topic at different moments. */
    public static final Duration NEW_TOPIC_GRACE = Duration.ofSeconds(1);

    private Failures() {}

    public static boolean isRetriable(Failure failure) {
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
    public static boolean isAuthFailure(Failure failure) {
        return failure.code() == ErrorCode.NOT_AUTHORIZED || failure.code() == ErrorCode.AUTHENTICATION_FAILED;
    }

    /** Whether a produce or fetch error is worth a retry. Only metadata can show that a topic is really gone. */
    public static boolean isRetriableOnStream(Failure failure) {
        return isRetriable(failure) || failure.code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
    }

    /** Throws the error of a response, if it has one. */
    public static void check(boolean hasError, io.tideline.v1.Error error) {
        if (hasError) {
            throw new Failure(error);
        }
    }

    /** Unwraps the {@link Failure} with which a future of {@link Cluster} completed. */
    public static Failure from(Throwable error) {
        Throwable cause = error instanceof CompletionException && error.getCause() != null ? error.getCause() : error;
        return cause instanceof Failure failure ? failure : new Failure(ErrorCode.INTERNAL, cause.toString());
    }

    /** Overrides whether the outcome is unknown, since only the caller knows about the earlier attempts. */
    public static Failure withOutcome(Failure failure, boolean unknown) {
        return new Failure(
                failure.toProto().toBuilder().setOutcomeUnknown(unknown).build());
    }

    static Failure noLeader(PartitionName partition) {
        return new Failure(
                ErrorCode.NOT_LEADER,
                "%s has no live leader. 'tideline topic describe %s' shows which brokers to bring back."
                        .formatted(partition, partition.topic()));
    }

    public static Failure noSuchPartition(PartitionName partition, int count) {
        return new Failure(
                ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                "Topic '%s' has no partition %d. Its partitions are 0 to %d."
                        .formatted(partition.topic(), partition.partition(), count - 1));
    }

    public static Failure timedOut(String setting, Duration timeout, Failure lastCause) {
        return new Failure(
                ErrorCode.TIMED_OUT,
                "Gave up after %d ms (%s). Last cause: %s"
                        .formatted(timeout.toMillis(), setting, lastCause.getMessage()));
    }
}
