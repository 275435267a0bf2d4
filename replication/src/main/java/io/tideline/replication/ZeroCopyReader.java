package io.tideline.replication;

import io.tideline.log.Log;
import io.tideline.log.LogSlice;
import io.tideline.loop.CoalescedTask;
import io.tideline.model.ApiException;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * A leader's committed batches, left in their files. Any thread may call it, so a reader of many partitions need not
 * visit the loop of each.
 */
public final class ZeroCopyReader {
    private final Log log;
    private final ReplicaLogReader reader;
    private final Set<CoalescedTask> watchers = ConcurrentHashMap.newKeySet();
    // These belong to the replica's loop.
    private long announced;
    private long announcedStable;

    ZeroCopyReader(Log log, ReplicaLogReader reader) {
        this.log = log;
        this.reader = reader;
    }

    /** @throws ApiException once this leader's epoch is over */
    public void checkLeading() {
        reader.checkOpen();
    }

    /** A guess that reading from this offset would wait for the disk. */
    public boolean isCold(long offset) {
        return !log.isRecent(offset);
    }

    /**
     * Batches from {@code offset} on, the first one whatever its size. Blocks.
     *
     * @param visibleEnd one that this leader has given for this isolation
     * @throws ApiException if they cannot be read
     */
    public LogSlice take(long offset, long visibleEnd, int maxBytes, IsolationLevel isolation) {
        return ifStillLeading(reader.here(() -> isolation.read(log, offset, visibleEnd, maxBytes)));
    }

    /** As {@link #take}, but null if that might block. */
    public @Nullable LogSlice tryTake(long offset, long visibleEnd, int maxBytes, IsolationLevel isolation) {
        return reader.here(() -> Optional.ofNullable(isolation.tryRead(log, offset, visibleEnd, maxBytes)))
                .map(this::ifStillLeading)
                .orElse(null);
    }

    private LogSlice ifStillLeading(LogSlice slice) {
        try {
            // Once the epoch is over the log may be cut and rewritten, and this read may have seen either state.
            reader.checkOpen();
        } catch (ApiException over) {
            slice.close();
            throw over;
        }
        return slice;
    }

    /**
     * Blocks. Reads the batches, which checks them and leaves them in the page cache.
     *
     * @throws ApiException if they are damaged or gone
     */
    public void warm(LogSlice slice) {
        reader.verify(slice);
    }

    /** Until {@link #unwatch}, requests the task when the visible end passes {@code seen} or the epoch ends. */
    public void watch(CoalescedTask watcher, IsolationLevel isolation, long seen) {
        watchers.add(watcher);
        if (isolation.endIn(log) > seen || reader.isClosed()) {
            watcher.request();
        }
    }

    public void unwatch(CoalescedTask watcher) {
        watchers.remove(watcher);
    }

    void onProgress() {
        long stable = log.lastStableOffset();
        if (log.highWatermark() > announced || stable > announcedStable) {
            announced = log.highWatermark();
            announcedStable = stable;
            wakeAll();
        }
    }

    void wakeAll() {
        watchers.forEach(CoalescedTask::request);
    }
}
