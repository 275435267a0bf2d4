package io.tideline.benchmarks;

import java.util.List;
import java.util.function.ToDoubleFunction;

/** The figures that a {@link Sample} yields. */
enum Metric {
    MEGABYTES("MB/s", sample -> sample.throughput().megabytesPerSecond()),
    RECORDS("records/s", sample -> sample.throughput().recordsPerSecond()),
    DRAIN("drain, MB/s", sample -> sample.throughput().megabytesPerSecond()),
    SECONDS("seconds", sample -> sample.throughput().seconds()),
    ACK_P50("ack p50, ms", sample -> sample.acks().millisAt(50)),
    ACK_P99("ack p99, ms", sample -> sample.acks().millisAt(99)),
    END_TO_END_P50("end-to-end p50, ms", sample -> sample.endToEnd().millisAt(50)),
    END_TO_END_P99("end-to-end p99, ms", sample -> sample.endToEnd().millisAt(99)),
    SERVER_CPU("server CPU, s/GB", Sample::serverCpuSecondsPerGigabyte),
    SERVER_CORES("server CPU, cores", Sample::serverCores),
    CLIENT_CPU("client CPU, s/GB", Sample::clientCpuSecondsPerGigabyte),
    RESIDENT("server RSS, MiB", Sample::residentMebibytes);

    private final String label;

    @SuppressWarnings("ImmutableEnumChecker") // These functions capture nothing.
    private final ToDoubleFunction<Sample> reading;

    Metric(String label, ToDoubleFunction<Sample> reading) {
        this.label = label;
        this.reading = reading;
    }

    /** Returns the workload's metrics, with its main one first. */
    static List<Metric> of(BenchmarkWorkload workload) {
        return switch (workload) {
            case LATENCY_1K, LATENCY_10K ->
                List.of(ACK_P99, ACK_P50, END_TO_END_P99, END_TO_END_P50, SERVER_CORES, RESIDENT);
            case COLD_BACKLOG -> List.of(ACK_P99, ACK_P50, DRAIN, SERVER_CORES, RESIDENT);
            case LAUNCH -> List.of(SECONDS, RESIDENT);
            case CONSUME -> List.of(MEGABYTES, RECORDS, SERVER_CPU, CLIENT_CPU, RESIDENT);
            default -> List.of(MEGABYTES, RECORDS, ACK_P50, ACK_P99, SERVER_CPU, CLIENT_CPU, RESIDENT);
        };
    }

    double in(Sample sample) {
        return reading.applyAsDouble(sample);
    }

    @Override
    public String toString() {
        return label;
    }
}
