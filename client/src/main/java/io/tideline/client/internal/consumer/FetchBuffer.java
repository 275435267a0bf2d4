package io.tideline.client.internal.consumer;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/** The buffer of fetch results between the event loop and the caller's thread. FIFO order is fair to all partitions. */
final class FetchBuffer {
    private final long capacityBytes;
    private final Runnable onRoom;
    private final Deque<CompletedFetch> completeds = new ArrayDeque<>();
    private final AtomicLong bytes = new AtomicLong();
    private boolean wokenUp;
    private boolean nudged;

    /**
     * @param onRoom called, on any thread, when there is space to fetch again
     */
    FetchBuffer(long capacityBytes, Runnable onRoom) {
        this.capacityBytes = capacityBytes;
        this.onRoom = onRoom;
    }

    synchronized void add(CompletedFetch completed) {
        if (completed instanceof CompletedFetch.Chunk chunk) {
            chunk.fetchState().unreadChunks.incrementAndGet();
            bytes.addAndGet(chunk.batches().readableBytes());
        }
        if (completed.fetchState().ended) {
            release(completed);
        } else {
            completeds.add(completed);
            notifyAll();
        }
    }

    synchronized @Nullable CompletedFetch poll() {
        return completeds.poll();
    }

    /** Waits for a fetch result, the timeout or a {@link #nudge}. Returns false if {@link #wakeup} was called. */
    synchronized boolean awaitCompletedFetch(long timeoutNanos) throws InterruptedException {
        long start = System.nanoTime();
        while (completeds.isEmpty() && !wokenUp && !nudged) {
            long left = timeoutNanos - (System.nanoTime() - start);
            if (left <= 0) {
                break;
            }
            TimeUnit.NANOSECONDS.timedWait(this, left);
        }
        nudged = false;
        return !takeWakeup();
    }

    synchronized void nudge() {
        nudged = true;
        notifyAll();
    }

    synchronized void wakeup() {
        wokenUp = true;
        notifyAll();
    }

    synchronized boolean takeWakeup() {
        boolean was = wokenUp;
        wokenUp = false;
        return was;
    }

    /** Drops the results of every {@link PartitionFetchState} that has ended. */
    synchronized void purge() {
        for (int left = completeds.size(); left > 0; left--) {
            CompletedFetch completed = completeds.remove();
            if (completed.fetchState().ended) {
                release(completed);
            } else {
                completeds.add(completed);
            }
        }
    }

    void release(CompletedFetch completed) {
        if (completed instanceof CompletedFetch.Chunk chunk) {
            int size = chunk.batches().readableBytes();
            chunk.batches().release();
            boolean wasFull = bytes.getAndAdd(-size) >= capacityBytes;
            boolean partitionWasFull =
                    chunk.fetchState().unreadChunks.getAndDecrement() >= PartitionFetchState.MAX_CHUNKS;
            if (wasFull || partitionWasFull) {
                onRoom.run();
            }
        }
    }

    boolean isFull() {
        return bytes.get() >= capacityBytes;
    }

    long bytes() {
        return bytes.get();
    }
}
