package io.tideline.client.internal.consumer;

import io.tideline.record.BatchView;
import io.tideline.v1.AbortedTransaction;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/** The aborted transactions of one fetch response, whose batches a {@code read_committed} consumer skips. */
final class AbortedRanges {
    static final AbortedRanges NONE = new AbortedRanges();

    /** Maps each producer id to its aborted ranges, from a transaction's first offset to its marker's offset. */
    private final Map<Long, NavigableMap<Long, Long>> byProducer = new HashMap<>();

    private AbortedRanges() {}

    static AbortedRanges of(List<AbortedTransaction> aborted) {
        if (aborted.isEmpty()) {
            return NONE;
        }
        var ranges = new AbortedRanges();
        for (AbortedTransaction transaction : aborted) {
            ranges.byProducer
                    .computeIfAbsent(transaction.getProducerId(), id -> new TreeMap<>())
                    .put(transaction.getFirstOffset(), transaction.getMarkerOffset());
        }
        return ranges;
    }

    boolean contains(BatchView batch) {
        NavigableMap<Long, Long> ranges = batch.isTransactional() ? byProducer.get(batch.producerId()) : null;
        Map.Entry<Long, Long> range = ranges == null ? null : ranges.floorEntry(batch.baseOffset());
        return range != null && batch.baseOffset() < range.getValue();
    }
}
