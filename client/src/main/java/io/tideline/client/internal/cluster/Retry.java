package io.tideline.client.internal.cluster;

import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/** The retry loop of one blocking call. It ends on success, a fatal error, or {@code default.api.timeout.ms}. */
public final class Retry {
    public interface Attempt<T> {
        T run() throws InterruptedException;
    }

    private final ClusterConnection cluster;
    private final long deadline;
    private @Nullable ApiException lastCause;
    private @Nullable Long unknownTopicSince;
    private boolean mayHaveChanged;

    public Retry(ClusterConnection cluster) {
        this.cluster = cluster;
        this.deadline = System.nanoTime() + cluster.settings().apiTimeout().toNanos();
    }

    public <T> T run(Attempt<T> attempt) throws InterruptedException {
        Backoff backoff = new Backoff();
        while (true) {
            try {
                return attempt.run();
            } catch (ApiException failure) {
                Optional<ApiException> terminal = terminalError(failure);
                if (terminal.isPresent()) {
                    throw ClientErrors.withOutcome(terminal.get(), mayHaveChanged);
                }
                lastCause = failure;
            }
            TimeUnit.NANOSECONDS.sleep(Math.min(backoff.nextNanos(), deadline - System.nanoTime()));
        }
    }

    private Optional<ApiException> terminalError(ApiException failure) {
        long now = System.nanoTime();
        if (failure.code() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION) {
            unknownTopicSince = unknownTopicSince == null ? now : unknownTopicSince;
            boolean believed = now - unknownTopicSince > ClientErrors.NEW_TOPIC_GRACE.toNanos() || now - deadline >= 0;
            return believed ? Optional.of(failure) : Optional.empty();
        }
        if (!ClientErrors.isRetriable(failure)) {
            return Optional.of(failure);
        }
        if (now - deadline >= 0) {
            // The last attempt was cut short by the deadline, so the one before says more.
            ApiException cause = lastCause == null ? failure : lastCause;
            return Optional.of(ClientErrors.timedOut(
                    "default.api.timeout.ms", cluster.settings().apiTimeout(), cause));
        }
        return cluster.fatalError();
    }

    /** Waits for a call that only reads. */
    public <T> T await(CompletableFuture<T> answer) throws InterruptedException {
        try {
            return answer.get(deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        } catch (TimeoutException e) {
            throw new ApiException(ErrorCode.TIMED_OUT, "No broker answered.").withOutcomeUnknown();
        } catch (ExecutionException e) {
            throw e.getCause() instanceof RuntimeException cause ? cause : new IllegalStateException(e);
        }
    }

    /** Waits for a call that changes something, and remembers if it failed with an unknown outcome. */
    public <T> T awaitChange(CompletableFuture<T> answer) throws InterruptedException {
        try {
            return await(answer);
        } catch (ApiException failure) {
            mayHaveChanged |= failure.isOutcomeUnknown();
            throw failure;
        }
    }

    public boolean mayHaveChanged() {
        return mayHaveChanged;
    }
}
