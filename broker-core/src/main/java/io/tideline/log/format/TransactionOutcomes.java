package io.tideline.log.format;

import io.tideline.record.BatchView;
import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;

/** The outcomes of the transactions in a range of a log, read from its markers and not from any index. */
public final class TransactionOutcomes {
    private final Map<Long, Long> openSince = new HashMap<>();
    /** For each producer, the first offset and the marker's offset of each aborted transaction. */
    private final Map<Long, NavigableMap<Long, Long>> aborted = new HashMap<>();

    /** Takes in the scanner's current batch. Batches must come in order. */
    public void observe(BatchScanner batches) throws IOException {
        BatchView batch = batches.header();
        if (batch.isControl()) {
            Long first = openSince.remove(batch.producerId());
            if (first != null
                    && EndTxnMarker.of(batches.load())
                            .filter(marker -> !marker.commit())
                            .isPresent()) {
                aborted.computeIfAbsent(batch.producerId(), id -> new TreeMap<>())
                        .put(first, batch.baseOffset());
            }
        } else if (batch.isTransactional() && batch.recordCount() > 0) {
            openSince.putIfAbsent(batch.producerId(), batch.baseOffset());
        }
    }

    /** Where the earliest transaction without a marker begins: the last stable offset. */
    public OptionalLong firstUndecidedOffset() {
        return openSince.values().stream().mapToLong(Long::longValue).min();
    }

    /** Whether the batch belongs to a transaction that has no marker so far. */
    public boolean isUndecided(BatchView batch) {
        return batch.isTransactional()
                && openSince.getOrDefault(batch.producerId(), Long.MAX_VALUE) <= batch.baseOffset();
    }

    public boolean isAborted(BatchView batch) {
        NavigableMap<Long, Long> ranges = batch.isTransactional() ? aborted.get(batch.producerId()) : null;
        Map.Entry<Long, Long> range = ranges == null ? null : ranges.floorEntry(batch.baseOffset());
        return range != null && batch.baseOffset() < range.getValue();
    }
}
