package io.tideline.server.routing;

import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Timer;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.stream.LongStream;

/** The broker-wide meters of produce and fetch traffic. */
public record TrafficMeters(
        Counter producedBytes,
        Counter producedRecords,
        Counter produceFailures,
        Timer produceTime,
        Counter fetchedBytes) {
    private static final Duration[] LATENCY_BUCKETS = LongStream.of(
                    250,
                    500,
                    1_000,
                    2_500,
                    5_000,
                    10_000,
                    25_000,
                    50_000,
                    100_000,
                    250_000,
                    500_000,
                    1_000_000,
                    2_500_000,
                    10_000_000)
            .mapToObj(micros -> Duration.of(micros, ChronoUnit.MICROS))
            .toArray(Duration[]::new);

    public static TrafficMeters in(MeterRegistry registry) {
        return new TrafficMeters(
                Counter.builder("tideline.produced")
                        .baseUnit("bytes")
                        .description("Batches that this broker acknowledged as the leader")
                        .register(registry),
                Counter.builder("tideline.produced.records")
                        .description("Records in those batches")
                        .register(registry),
                Counter.builder("tideline.produce.failures")
                        .description("Batches that were refused, or whose outcome is unknown")
                        .register(registry),
                Timer.builder("tideline.produce.duration")
                        .description("From a batch's arrival to its acknowledgement")
                        .serviceLevelObjectives(LATENCY_BUCKETS)
                        .register(registry),
                Counter.builder("tideline.fetched")
                        .baseUnit("bytes")
                        .description("Batches read for consumers")
                        .register(registry));
    }
}
