package io.tideline.client.internal.consumer;

import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalInt;
import java.util.TreeMap;

/**
 * The leader epochs of what a consumer has read from one partition without a gap. An application may commit any
 * offset that it has passed, so earlier epochs are kept too. Thread-safe, because a producer may commit the offsets.
 */
final class ConsumedEpochs {
    private static final int MAX_EPOCHS = 32;

    private final NavigableMap<Long, Integer> byFirstOffset = new TreeMap<>();
    private long endOffset;

    /** Notes that the offsets from {@code from} up to {@code to} are of this epoch. */
    synchronized void add(long from, long to, int epoch) {
        Map.Entry<Long, Integer> last = byFirstOffset.lastEntry();
        if (last == null || last.getValue() != epoch) {
            byFirstOffset.put(from, epoch);
            if (byFirstOffset.size() > MAX_EPOCHS) {
                byFirstOffset.pollFirstEntry();
            }
        }
        endOffset = to;
    }

    /** Forgets what was read, and keeps only the epoch that the position names. */
    synchronized void restartAt(FetchPosition position) {
        byFirstOffset.clear();
        position.lastEpoch().ifPresent(epoch -> add(position.offset() - 1, position.offset(), epoch));
    }

    /** Forgets what was read from {@code offset} on, so that what came before it is still checked. */
    synchronized void rewindTo(long offset) {
        byFirstOffset.tailMap(offset).clear();
        endOffset = offset;
    }

    /** The first offset that is known to be of a later epoch than this, or {@code limit} if that is lower. */
    synchronized long firstOffsetAfter(int epoch, long limit) {
        return byFirstOffset.headMap(limit).entrySet().stream()
                .filter(start -> start.getValue() > epoch)
                .mapToLong(Map.Entry::getKey)
                .findFirst()
                .orElse(limit);
    }

    synchronized FetchPosition positionAt(long offset) {
        Map.Entry<Long, Integer> before = byFirstOffset.lowerEntry(offset);
        return before == null || before.getValue() < 0 || offset > endOffset
                ? FetchPosition.withoutEpoch(offset)
                : new FetchPosition(offset, OptionalInt.of(before.getValue()));
    }
}
