package io.tideline.sim;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.function.LongUnaryOperator;

/** The timestamps that one partition's producers give their records, and when each record was truly made. */
final class Timestamps {
    private record Made(long trueMs, long stampMs) {}

    private static final long YEAR_MS = 365 * 86_400_000L;
    private static final List<LongUnaryOperator> ODD = List.of(
            nowMs -> nowMs * 1_000,
            nowMs -> nowMs * 1_000_000,
            nowMs -> nowMs + YEAR_MS,
            nowMs -> Long.MAX_VALUE,
            nowMs -> Long.MIN_VALUE,
            nowMs -> -1,
            nowMs -> 0);

    private final SimCluster cluster;
    private final boolean brokerStamps;
    private final LongUnaryOperator odd;
    /** The percentage of records that get an odd timestamp. */
    private final int oddShare;

    private final Map<Entry, Made> made = new HashMap<>();

    Timestamps(SimCluster cluster, boolean brokerStamps) {
        this.cluster = cluster;
        this.brokerStamps = brokerStamps;
        this.odd = cluster.pick(ODD);
        this.oddShare = cluster.pick(List.of(0, 0, 3, 100));
    }

    /** Returns the entry's timestamp, which is the same for each resend. */
    long stampOf(Entry entry) {
        return made.computeIfAbsent(entry, unsent -> {
                    long nowMs = SimClock.trueMs(cluster.scheduler());
                    return new Made(nowMs, cluster.random().nextInt(100) < oddShare ? odd.applyAsLong(nowMs) : nowMs);
                })
                .stampMs();
    }

    /**
     * The record's true age. Empty if the broker may take it for older: it says that it is from 1970, or it has no
     * timestamp and so goes by its neighbours'.
     */
    OptionalLong ageMs(Entry entry) {
        Made record = made.get(entry);
        boolean counts = brokerStamps || record.stampMs() > 0 || (record.stampMs() < 0 && oddShare == 100);
        return counts ? OptionalLong.of(SimClock.trueMs(cluster.scheduler()) - record.trueMs()) : OptionalLong.empty();
    }
}
