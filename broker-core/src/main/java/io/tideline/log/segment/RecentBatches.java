package io.tideline.log.segment;

import java.util.Arrays;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * A cache of the positions of the active segment's last batches, so that a read near the end touches no index and no
 * header. It also estimates which offsets are in the page cache: those of the last two runs of batches, while the
 * {@link PageCacheWindow} holds them. Thread-safe.
 */
public final class RecentBatches {
    private static final int MIN_BOUNDARIES = 8;
    private static final int MAX_BOUNDARIES = 1024;
    private static final long MAX_RUN_BYTES = 32 << 20;

    /** The batches from this offset on were written in this generation of the {@link PageCacheWindow}, or later. */
    private record Run(long fromOffset, long generation) {
        static final Run NONE = new Run(Long.MAX_VALUE, Long.MIN_VALUE);
    }

    private final PageCacheWindow pageCache;

    // Boundary i is an offset and a position at which one batch ends and the next may begin. The oldest is at 0.
    private long[] offsets = new long[0];
    private int[] positions = new int[0];
    private int count;

    private volatile Run previous = Run.NONE;
    private volatile Run current = Run.NONE;
    private long currentBytes;

    public RecentBatches(PageCacheWindow pageCache) {
        this.pageCache = pageCache;
    }

    /** Counts a write against the page cache window, and returns the generation to {@link #add} its batches with. */
    public long onWritten(int bytes) {
        return pageCache.onWritten(bytes);
    }

    /** Notes a batch at the end of the active segment, where the offsets before it end at {@code fromOffset}. */
    public synchronized void add(long fromOffset, long endOffset, int position, int sizeInBytes, long generation) {
        if (count == 0) {
            addBoundary(fromOffset, position);
        }
        addBoundary(endOffset, position + sizeInBytes);
        currentBytes += sizeInBytes;
        if (generation != current.generation() || currentBytes > MAX_RUN_BYTES) {
            previous = current;
            current = new Run(fromOffset, generation);
            currentBytes = sizeInBytes;
        }
    }

    public boolean isWarm(long offset) {
        return isWarmIn(current, offset) || isWarmIn(previous, offset);
    }

    /** Null unless the offset is cached and warm, and its batch ends in the bound. The range is read unvalidated. */
    public synchronized @Nullable FileRange locate(long offset, long maxOffsetExclusive, int maxBytes) {
        if (count == 0 || offset < offsets[0] || offset >= offsets[count - 1] || !isWarm(offset)) {
            return null;
        }
        int first = lastWhere(0, i -> offsets[i] <= offset);
        if (offsets[first + 1] > maxOffsetExclusive) {
            return null;
        }
        int end = lastWhere(
                first + 1, i -> offsets[i] <= maxOffsetExclusive && positions[i] - positions[first] <= maxBytes);
        return new FileRange(positions[first], positions[end] - positions[first], offsets[first], offsets[end]);
    }

    /** Call before another segment becomes the active one. */
    public synchronized void startSegment() {
        count = 0;
    }

    public synchronized void clear() {
        offsets = new long[0];
        positions = new int[0];
        count = 0;
        previous = Run.NONE;
        current = Run.NONE;
    }

    /** Frees the memory of a log that has nothing warm. */
    public synchronized void releaseIfCold() {
        if (offsets.length > 0 && !pageCache.holds(current.generation())) {
            clear();
        }
    }

    private boolean isWarmIn(Run run, long offset) {
        return offset >= run.fromOffset() && pageCache.holds(run.generation());
    }

    /** A binary search for the last boundary that passes the test. The result is at least {@code from}. */
    private int lastWhere(int from, IntPredicate test) {
        int low = from;
        int high = count - 1;
        while (low < high) {
            int middle = (low + high + 1) >>> 1;
            if (test.test(middle)) {
                low = middle;
            } else {
                high = middle - 1;
            }
        }
        return low;
    }

    private void addBoundary(long offset, int position) {
        if (count == MAX_BOUNDARIES) {
            count /= 2;
            System.arraycopy(offsets, count, offsets, 0, count);
            System.arraycopy(positions, count, positions, 0, count);
        } else if (count == offsets.length) {
            offsets = Arrays.copyOf(offsets, Math.max(MIN_BOUNDARIES, 2 * count));
            positions = Arrays.copyOf(positions, offsets.length);
        }
        offsets[count] = offset;
        positions[count] = position;
        count++;
    }
}
