package io.tideline.benchmarks;

import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** A performance target: a bound on the ratio of a metric between two systems under test. */
record PerformanceTarget(String work, BenchmarkWorkload workload, Metric metric, Match match, Side side, double bound) {
    enum Side {
        AT_LEAST,
        AT_MOST
    }

    /** A pair of systems to compare, which differ in only one thing. */
    enum Match {
        SYSTEMS(
                "Tideline to Kafka, both with Kafka's client",
                SystemUnderTest.TIDELINE_WITH_KAFKA_CLIENT,
                SystemUnderTest.KAFKA),
        CLIENTS(
                "Tideline's client to Kafka's, both on Tideline",
                SystemUnderTest.TIDELINE,
                SystemUnderTest.TIDELINE_WITH_KAFKA_CLIENT);

        final String title;
        final SystemUnderTest subject;
        final SystemUnderTest baseline;

        Match(String title, SystemUnderTest subject, SystemUnderTest baseline) {
            this.title = title;
            this.subject = subject;
            this.baseline = baseline;
        }
    }

    record Outcome(PerformanceTarget target, MedianAndRange subject, MedianAndRange baseline) {
        MedianAndRange ratio() {
            return subject.over(baseline);
        }

        /** Judges by the ratio of the medians. */
        boolean isMet() {
            return target.side == Side.AT_LEAST ? ratio().median() >= target.bound : ratio().median() <= target.bound;
        }
    }

    private static final List<PerformanceTarget> PRODUCING = List.of(
            atLeast(2, "Default producer, MB/s", BenchmarkWorkload.DEFAULT, Metric.MEGABYTES),
            atLeast(2, "100-byte keyed records, records/s", BenchmarkWorkload.SMALL_KEYED, Metric.RECORDS),
            atLeast(1.25, "256 KiB batches, MB/s", BenchmarkWorkload.LARGE_BATCHES, Metric.MEGABYTES),
            atLeast(3, "flush.messages=1, MB/s", BenchmarkWorkload.FLUSH, Metric.MEGABYTES),
            atLeast(1.5, "50 producers, 100 partitions, MB/s", BenchmarkWorkload.MANY_PRODUCERS, Metric.MEGABYTES));

    private static final List<PerformanceTarget> OTHERS = List.of(
            atLeast(1, "Consume, MB/s", BenchmarkWorkload.CONSUME, Metric.MEGABYTES),
            atMost(1, "Consume, broker CPU, s/GB", BenchmarkWorkload.CONSUME, Metric.SERVER_CPU),
            atMost(0.5, "Ack p99 at 1,000/s, ms", BenchmarkWorkload.LATENCY_1K, Metric.ACK_P99),
            atMost(0.5, "End-to-end p99 at 1,000/s, ms", BenchmarkWorkload.LATENCY_1K, Metric.END_TO_END_P99),
            atMost(0.5, "Ack p99 at 10,000/s, ms", BenchmarkWorkload.LATENCY_10K, Metric.ACK_P99),
            atMost(0.5, "End-to-end p99 at 10,000/s, ms", BenchmarkWorkload.LATENCY_10K, Metric.END_TO_END_P99),
            atMost(0.5, "Ack p99 beside a cold read, ms", BenchmarkWorkload.COLD_BACKLOG, Metric.ACK_P99),
            atMost(0.25, "Launch to first ack, s", BenchmarkWorkload.LAUNCH, Metric.SECONDS),
            atMost(0.5, "Resident memory under load, MiB", BenchmarkWorkload.DEFAULT, Metric.RESIDENT));

    static final List<PerformanceTarget> ALL = Stream.of(
                    PRODUCING.stream(), OTHERS.stream(), PRODUCING.stream().map(PerformanceTarget::forOwnClient))
            .flatMap(Function.identity())
            .toList();

    /** Empty unless both sides were measured. */
    Optional<Outcome> outcomeIn(Results results) {
        return results.of(match.subject, workload, metric)
                .flatMap(subject -> results.of(match.baseline, workload, metric)
                        .map(baseline -> new Outcome(this, subject, baseline)));
    }

    String boundText() {
        return (side == Side.AT_LEAST ? "at least " : "at most ")
                + BigDecimal.valueOf(bound).stripTrailingZeros().toPlainString() + "x";
    }

    private PerformanceTarget forOwnClient() {
        return new PerformanceTarget(work, workload, metric, Match.CLIENTS, Side.AT_LEAST, 1);
    }

    private static PerformanceTarget atLeast(double bound, String work, BenchmarkWorkload workload, Metric metric) {
        return new PerformanceTarget(work, workload, metric, Match.SYSTEMS, Side.AT_LEAST, bound);
    }

    private static PerformanceTarget atMost(double bound, String work, BenchmarkWorkload workload, Metric metric) {
        return new PerformanceTarget(work, workload, metric, Match.SYSTEMS, Side.AT_MOST, bound);
    }
}
