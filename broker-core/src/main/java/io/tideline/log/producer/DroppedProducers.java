package io.tideline.log.producer;

import io.tideline.log.format.SnapshotEntry;
import io.tideline.record.BatchView;
import java.util.HashMap;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.stream.LongStream;

/**
 * The ids of the producers that a partition had to drop while they might still retry. A batch from an unknown producer
 * among them could be a retry, and must be refused. Not thread-safe.
 */
final class DroppedProducers {
    private record Range(long lowestId, long highestId, long untilMs) {
        Range span(Range other) {
            return new Range(
                    Math.min(lowestId, other.lowestId),
                    Math.max(highestId, other.highestId),
                    Math.max(untilMs, other.untilMs));
        }
    }

    private record ProducerEpoch(long id, short epoch) {}

    private final ProducerMemory memory;

    /** A range for each half of a retry window in which deadlines fall, so later drops do not prolong earlier ones. */
    private final Map<Long, Range> generations = new HashMap<>();

    /** The deadlines of the producers that were refused. Each holds one of {@link ProducerMemory#retrySlots}. */
    private Map<ProducerEpoch, Long> retrying = new HashMap<>();

    DroppedProducers(ProducerMemory memory) {
        this.memory = memory;
    }

    void add(long producerId, long lastSeenUptimeMs) {
        long untilMs = lastSeenUptimeMs + memory.retryWindowMs();
        if (isAhead(untilMs)) {
            long generation = untilMs / Math.max(1, memory.retryWindowMs() / 2);
            generations.merge(generation, new Range(producerId, producerId, untilMs), Range::span);
        }
    }

    /** Begins the window of a refused producer again. In a higher epoch it has given up on what it sent before. */
    void noteRetry(BatchView batch) {
        var producer = new ProducerEpoch(batch.producerId(), batch.producerEpoch());
        if (retrying.containsKey(producer) || memory.retrySlots().tryAcquire()) {
            retrying.put(producer, memory.uptimeMs() + memory.retryWindowMs());
        } else {
            // A range keeps out more producers than it must, but takes no room.
            add(producer.id(), memory.uptimeMs());
        }
    }

    boolean mayInclude(BatchView batch) {
        long id = batch.producerId();
        for (Range range : generations.values()) {
            if (id >= range.lowestId && id <= range.highestId && isAhead(range.untilMs)) {
                return true;
            }
        }
        return !retrying.isEmpty()
                && isAhead(retrying.getOrDefault(new ProducerEpoch(id, batch.producerEpoch()), Long.MIN_VALUE));
    }

    void expire() {
        generations.values().removeIf(range -> !isAhead(range.untilMs));
        int before = retrying.size();
        if (retrying.values().removeIf(untilMs -> !isAhead(untilMs))) {
            memory.retrySlots().release(before - retrying.size());
            // A map keeps the buckets of its largest size.
            retrying = new HashMap<>(retrying);
        }
    }

    void clear() {
        generations.clear();
        memory.retrySlots().release(retrying.size());
        retrying = new HashMap<>();
    }

    /** The lowest and the highest id as a snapshot holds them, or nothing. */
    List<SnapshotEntry> ends() {
        expire();
        LongSummaryStatistics ids = LongStream.concat(
                        generations.values().stream()
                                .flatMapToLong(range -> LongStream.of(range.lowestId, range.highestId)),
                        retrying.keySet().stream().mapToLong(ProducerEpoch::id))
                .summaryStatistics();
        return ids.getCount() == 0
                ? List.of()
                : List.of(SnapshotEntry.endOfDroppedRange(ids.getMin()), SnapshotEntry.endOfDroppedRange(ids.getMax()));
    }

    private boolean isAhead(long uptimeMs) {
        return memory.uptimeMs() < uptimeMs;
    }
}
