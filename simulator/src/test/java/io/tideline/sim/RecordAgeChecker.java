package io.tideline.sim;

import io.tideline.log.Log;
import java.util.Optional;
import java.util.function.ToLongFunction;

/**
 * The checker of time-based retention and compaction against the true time, whatever the brokers' clocks and the
 * records' timestamps say. On every replica it must leave young records alone, and must clean all of them once the
 * writing has stopped.
 */
final class RecordAgeChecker {
    static final long RETENTION_MS = 6_000;
    static final long MIN_COMPACTION_LAG_MS = 2_000;
    static final long MAX_COMPACTION_LAG_MS = 5_000;

    private static final Invariant NOT_EARLY = new Invariant("no record is removed before its time has truly passed");

    /** A leader's timestamp may be early by a second, and by the time that its peers' heartbeats were under way. */
    private static final long STAMP_ERROR_MS = 1_500;

    private final SimPartition partition;
    private final History history;
    private final Timestamps timestamps;
    private final ToLongFunction<Log> progress;
    private final long minAgeMs;
    private long checkedOffset;

    RecordAgeChecker(
            SimPartition partition, History history, Timestamps timestamps, boolean compacts, boolean brokerStamps) {
        this.partition = partition;
        this.history = history;
        this.timestamps = timestamps;
        this.progress = compacts ? Log::cleanedOffset : Log::startOffset;
        this.minAgeMs = (compacts ? MIN_COMPACTION_LAG_MS : RETENTION_MS) - (brokerStamps ? STAMP_ERROR_MS : 0);
    }

    void check() {
        for (SimBroker broker : partition.cluster().brokers()) {
            long reached = logOn(broker).map(progress::applyAsLong).orElse(0L);
            for (; checkedOffset < reached; checkedOffset++) {
                Entry entry = history.at(checkedOffset);
                long ageMs = entry == null ? minAgeMs : timestamps.ageMs(entry).orElse(minAgeMs);
                if (ageMs < minAgeMs) {
                    throw NOT_EARLY.broken("%s is past offset %d of %s, which is %d ms old"
                            .formatted(broker, checkedOffset, partition.name(), ageMs));
                }
            }
        }
    }

    boolean hasPassedEveryRecord() {
        return partition.state().replicas().stream()
                .map(id -> logOn(partition.cluster().broker(id)))
                .allMatch(log -> log.isPresent() && progress.applyAsLong(log.get()) >= history.endOffset());
    }

    @Override
    public String toString() {
        return partition.name() + " aged out up to " + checkedOffset;
    }

    private Optional<Log> logOn(SimBroker broker) {
        return broker.isRunning() ? broker.process().logs().find(partition.name()) : Optional.empty();
    }
}
