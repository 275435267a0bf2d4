package io.tideline.client.internal.consumer;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;

/** A consumer's meters. */
final class ConsumerMeters {
    private final MeterRegistry registry;
    private final Counter records;
    private final Counter bytes;
    private final Gauge buffered;

    ConsumerMeters(MeterRegistry registry, String clientId, FetchBuffer buffer) {
        Tags tags = Tags.of("client", clientId);
        this.registry = registry;
        records = registry.counter("tideline.consumer.records", tags);
        bytes = registry.counter("tideline.consumer.bytes", tags);
        buffered = Gauge.builder("tideline.consumer.buffer.bytes", buffer, FetchBuffer::bytes)
                .tags(tags)
                .register(registry);
    }

    void returned(int count) {
        records.increment(count);
    }

    void read(int count) {
        bytes.increment(count);
    }

    void close() {
        registry.remove(buffered);
    }
}
