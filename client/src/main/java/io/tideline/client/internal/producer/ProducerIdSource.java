package io.tideline.client.internal.producer;

import io.tideline.client.internal.cluster.Backoff;
import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The source of the producer id that the partitions share, which fetches a new one when a partition has used up its
 * epochs. It is confined to the event loop.
 */
final class ProducerIdSource {
    private final ClusterConnection cluster;
    private final Runnable onChange;
    private final Backoff backoff = new Backoff();
    private ApiException lastError =
            new ApiException(ErrorCode.UNAVAILABLE, "No broker has given out a producer id yet.");
    private @Nullable Long current;
    private @Nullable ApiException refusal;
    private boolean asking;

    ProducerIdSource(ClusterConnection cluster, Runnable onChange) {
        this.cluster = cluster;
        this.onChange = onChange;
    }

    /** Gives {@code sequencer} a producer id. Returns false if there is none yet; {@code onChange} is called later. */
    boolean supply(IdempotentSequencer<?> sequencer) {
        if (current != null && sequencer.begin(new IdempotentSequencer.Stamp(current, 0, 0))) {
            return true;
        }
        if (!asking) {
            asking = true;
            cluster.newProducerId().whenComplete((id, error) -> cluster.post(() -> onAnswer(id, error)));
        }
        return false;
    }

    /** The authorization failure of the last request for an id, until the next attempt is due. */
    Optional<ApiException> refusal() {
        return Optional.ofNullable(refusal);
    }

    ApiException lastError() {
        return lastError;
    }

    private void onAnswer(Long id, @Nullable Throwable error) {
        if (error == null) {
            current = id;
            backoff.reset();
            stopAsking();
        } else {
            lastError = ClientErrors.from(error);
            if (lastError.code() == ErrorCode.NOT_AUTHORIZED) {
                refusal = lastError;
                onChange.run();
            }
            cluster.loop().schedule(this::stopAsking, backoff.nextNanos(), TimeUnit.NANOSECONDS);
        }
    }

    private void stopAsking() {
        asking = false;
        refusal = null;
        onChange.run();
    }
}
