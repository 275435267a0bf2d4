package io.tideline.log.producer;

import java.util.Comparator;
import java.util.NavigableSet;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.TreeSet;

/**
 * The first offsets of the transactions that hold back the LSO: those that are open, and those whose marker is not yet
 * committed. Guarded by its {@link ProducerStateManager}, except for {@link #first}.
 */
final class UnstableOffsets {
    static final long NONE = Long.MAX_VALUE;

    private final NavigableSet<Long> open = new TreeSet<>();
    private final NavigableSet<Long> ending = new TreeSet<>();
    private final Queue<EndedTransaction> byMarker =
            new PriorityQueue<>(Comparator.comparingLong(EndedTransaction::markerOffset));
    private volatile long first = NONE;

    long first() {
        return first;
    }

    int openCount() {
        return open.size();
    }

    void begin(long firstOffset) {
        open.add(firstOffset);
        publish();
    }

    EndedTransaction end(long producerId, long firstOffset, long markerOffset, boolean aborted) {
        open.remove(firstOffset);
        long stable = open.isEmpty() ? markerOffset + 1 : open.first();
        var ended = new EndedTransaction(producerId, firstOffset, markerOffset, stable, aborted);
        holdUntilCommitted(ended);
        return ended;
    }

    void holdUntilCommitted(EndedTransaction ended) {
        ending.add(ended.firstOffset());
        byMarker.add(ended);
        publish();
    }

    void onCommitted(long highWatermark) {
        while (!byMarker.isEmpty() && byMarker.element().markerOffset() < highWatermark) {
            ending.remove(byMarker.remove().firstOffset());
        }
        publish();
    }

    void clear() {
        open.clear();
        ending.clear();
        byMarker.clear();
        publish();
    }

    private void publish() {
        first = Math.min(open.isEmpty() ? NONE : open.first(), ending.isEmpty() ? NONE : ending.first());
    }
}
