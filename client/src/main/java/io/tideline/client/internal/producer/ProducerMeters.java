package io.tideline.client.internal.producer;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.DistributionSummary;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.tideline.model.ApiException;
import java.util.concurrent.TimeUnit;

/** A producer's meters. They are updated once for each batch, not for each record. */
final class ProducerMeters {
    private static final String RECORDS = "tideline.producer.records";

    private final MeterRegistry registry;
    private final Tags tags;
    private final Counter stored;
    private final Counter notStored;
    private final Counter unknown;
    private final Counter failedAttempts;
    private final Counter stateLosses;
    private final DistributionSummary batchBytes;
    private final Timer latency;

    ProducerMeters(MeterRegistry registry, String clientId) {
        this.registry = registry;
        tags = Tags.of("client", clientId);
        stored = registry.counter(RECORDS, tags.and("outcome", "stored"));
        notStored = registry.counter(RECORDS, tags.and("outcome", "failed"));
        unknown = registry.counter(RECORDS, tags.and("outcome", "unknown"));
        failedAttempts = registry.counter("tideline.producer.attempts.failed", tags);
        stateLosses = registry.counter("tideline.producer.state.losses", tags);
        batchBytes = registry.summary("tideline.producer.batch.bytes", tags);
        latency = registry.timer("tideline.producer.batch.latency", tags);
    }

    /** Registers the gauge of buffer memory, and returns the action that removes it. */
    Runnable watch(BufferPool pool) {
        Gauge gauge = Gauge.builder("tideline.producer.buffer.bytes", pool, BufferPool::usedBytes)
                .tags(tags)
                .register(registry);
        return () -> registry.remove(gauge);
    }

    void stored(ProducerBatch batch, long now) {
        stored.increment(batch.callbacks().size());
        batchBytes.record(batch.bytes().remaining());
        latency.record(now - batch.createdAt(), TimeUnit.NANOSECONDS);
    }

    void failed(int records, ApiException failure) {
        (failure.isOutcomeUnknown() ? unknown : notStored).increment(records);
    }

    void attemptFailed() {
        failedAttempts.increment();
    }

    void stateLost() {
        stateLosses.increment();
    }
}
