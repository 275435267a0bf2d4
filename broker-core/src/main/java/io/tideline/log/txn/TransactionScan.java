package io.tideline.log.txn;

import io.tideline.log.format.BatchScanner;
import io.tideline.log.producer.EndedTransaction;
import io.tideline.log.producer.ProducerStateManager;
import io.tideline.log.segment.LogSegment;
import io.tideline.log.segment.LogSegments;
import io.tideline.log.segment.SegmentReader;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.util.function.Consumer;

/**
 * A scan that finds the transactions that ended in a range of a log, starting at the nearest producer snapshot. It does
 * not touch the log's own producer state. No segment may be truncated or deleted meanwhile.
 */
final class TransactionScan {
    private final LogSegments segments;
    private final ProducerSnapshots snapshots;
    private final ProducerStateManager producers = ProducerStateManager.forTransactionsOnly();

    /** The offset at which {@link #producers} is valid. */
    private long position = -1;

    TransactionScan(LogSegments segments, ProducerSnapshots snapshots) {
        this.segments = segments;
        this.snapshots = snapshots;
    }

    /** Where the earliest transaction begins that is open at this offset, or {@link Long#MAX_VALUE}. */
    long firstOpenAt(long offset) throws IOException {
        visitEnded(offset, offset, ended -> {});
        return producers.firstUnstableOffset();
    }

    /** Visits the transactions whose markers lie in this range. It is cheapest from the last range's end. */
    void visitEnded(long from, long toExclusive, Consumer<EndedTransaction> visitor) throws IOException {
        long start = position == from
                ? from
                : snapshots.peek(producers, segments.first().baseOffset(), from);
        position = -1;
        for (LogSegment segment : segments.between(segments.holding(start).baseOffset(), toExclusive)) {
            try (SegmentReader reader = segment.read()) {
                BatchScanner batches = reader.scanFrom(start, BatchScanner.SEEK_WINDOW);
                while (batches.next() && batches.header().baseOffset() < toExclusive) {
                    BatchView batch = batches.header();
                    if (batch.isTransactional() && batch.hasProducer() && batch.endOffset() > start) {
                        producers
                                .apply(batch.isControl() ? batches.load() : batch, 0)
                                .filter(ended -> ended.markerOffset() >= from)
                                .ifPresent(visitor);
                        producers.onCommitted(Long.MAX_VALUE);
                    }
                }
            } finally {
                segment.release();
            }
        }
        position = toExclusive;
    }
}
