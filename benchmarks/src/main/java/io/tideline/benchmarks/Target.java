package io.tideline.benchmarks;

import java.math.BigDecimal;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;

/** What Tideline aims for: a bound on the ratio of one figure to the same figure of another contender. */
record Target(String work, Workload workload, Metric metric, Match match, Side side, double bound) {
    enum Side {
        AT_LEAST,
        AT_MOST
    }

    /** Who is compared with whom. Only one thing differs between the two. */
    enum Match {
        SYSTEMS("Tideline to Kafka, both with Kafka's client", Contender.TIDELINE_WITH_KAFKA_CLIENT, Contender.KAFKA),
        CLIENTS(
                "Tideline's client to Kafka's, both on Tideline",
                Contender.TIDELINE,
                Contender.TIDELINE_WITH_KAFKA_CLIENT);

        final String title;
        final Contender subject;
        final Contender baseline;

        Match(String title, Contender subject, Contender baseline) {
            this.title = title;
            this.subject = subject;
            this.baseline = baseline;
        }
    }

    record Outcome(Target target, Spread subject, Spread baseline) {
        Spread ratio() {
            return subject.over(baseline);
        }

        /** By the medians. */
        boolean isMet() {
            return target.side == Side.AT_LEAST ? ratio().median() >= target.bound : ratio().median() <= target.bound;
        }
    }

    private static final List<Target> PRODUCING = List.of(
            atLeast(2, "Default producer, MB/s", Workload.DEFAULT, Metric.MEGABYTES),
            atLeast(2, "100-byte keyed records, records/s", Workload.SMALL_KEYED, Metric.RECORDS),
            atLeast(1.25, "256 KiB batches, MB/s", Workload.LARGE_BATCHES, Metric.MEGABYTES),
            atLeast(3, "flush.messages=1, MB/s", Workload.FLUSH, Metric.MEGABYTES),
            atLeast(1.5, "50 producers, 100 partitions, MB/s", Workload.MANY_PRODUCERS, Metric.MEGABYTES));

    private static final List<Target> OTHERS = List.of(
            atLeast(1, "Consume, MB/s", Workload.CONSUME, Metric.MEGABYTES),
            atMost(1, "Consume, broker CPU, s/GB", Workload.CONSUME, Metric.SERVER_CPU),
            atMost(0.5, "Ack p99 at 1,000/s, ms", Workload.LATENCY_1K, Metric.ACK_P99),
            atMost(0.5, "End-to-end p99 at 1,000/s, ms", Workload.LATENCY_1K, Metric.END_TO_END_P99),
            atMost(0.5, "Ack p99 at 10,000/s, ms", Workload.LATENCY_10K, Metric.ACK_P99),
            atMost(0.5, "End-to-end p99 at 10,000/s, ms", Workload.LATENCY_10K, Metric.END_TO_END_P99),
            atMost(0.5, "Ack p99 beside a cold read, ms", Workload.COLD_BACKLOG, Metric.ACK_P99),
            atMost(0.25, "Launch to first ack, s", Workload.LAUNCH, Metric.SECONDS),
            atMost(0.5, "Resident memory under load, MiB", Workload.DEFAULT, Metric.RESIDENT));

    static final List<Target> ALL = Stream.of(
                    PRODUCING.stream(), OTHERS.stream(), PRODUCING.stream().map(Target::forOwnClient))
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

    private Target forOwnClient() {
        return new Target(work, workload, metric, Match.CLIENTS, Side.AT_LEAST, 1);
    }

    private static Target atLeast(double bound, String work, Workload workload, Metric metric) {
        return new Target(work, workload, metric, Match.SYSTEMS, Side.AT_LEAST, bound);
    }

    private static Target atMost(double bound, String work, Workload workload, Metric metric) {
        return new Target(work, workload, metric, Match.SYSTEMS, Side.AT_MOST, bound);
    }
}
