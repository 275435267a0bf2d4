package io.tideline.log.state;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFullException;
import io.tideline.log.disk.TooManyOpenFiles;
import io.tideline.log.segment.DeferredWork;
import io.tideline.log.segment.LogOffsets;
import io.tideline.thread.LoopThreads;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.jspecify.annotations.Nullable;

/**
 * The queue of appends that an event loop could not write, because a file had to be created or opened first. Later
 * appends queue behind them, so the disk sees the same changes in the same order as if the loop had waited, and
 * recovery needs no special case. No replica acknowledges records from {@link #firstOffset} on. Thread-safe.
 */
public final class WriteBacklog implements DeferredWork {
    /** The limit for all the backlogs of one log directory together. */
    public static final long MAX_BYTES = Math.min(16 << 20, Runtime.getRuntime().maxMemory() / 32);

    private static final int STEP_OVERHEAD_BYTES = 256;

    private record Step(Disk.Work work, long fromOffset, long bytes) {}

    private final AtomicLong backlogBytes;
    private final LogHealth health;
    private final LogOffsets offsets;

    /** This lock is held across disk I/O. The monitor, which guards the queue and which the loop takes, never is. */
    private final Lock draining = new ReentrantLock();

    private final Queue<Step> steps = new ArrayDeque<>(0);
    private volatile long firstOffset = Long.MAX_VALUE;
    private volatile @Nullable IOException lastError;

    public WriteBacklog(AtomicLong backlogBytes, LogHealth health, LogOffsets offsets) {
        this.backlogBytes = backlogBytes;
        this.health = health;
        this.offsets = offsets;
    }

    public boolean isEmpty() {
        return firstOffset == Long.MAX_VALUE;
    }

    /** Every record below this offset is in its file. */
    public long firstOffset() {
        return firstOffset;
    }

    /** The error that stopped the last {@link #drain}, or null if that succeeded. */
    public @Nullable IOException lastError() {
        return lastError;
    }

    public boolean hasRoomFor(int bytes) {
        return backlogBytes.get() + bytes <= MAX_BYTES;
    }

    /** The appending thread calls this before the log's end offset moves. */
    @Override
    public synchronized void add(Disk.Work work, int bytes) {
        var step = new Step(work, offsets.end, (long) bytes + STEP_OVERHEAD_BYTES);
        backlogBytes.addAndGet(step.bytes());
        steps.add(step);
        firstOffset = steps.element().fromOffset();
    }

    @Override
    public void drain() throws IOException {
        LoopThreads.checkMayBlock("write a log's backlog");
        if (isEmpty()) {
            return;
        }
        draining.lock();
        try {
            health.checkOpen();
            for (Step step = first(); step != null; step = removeFirst()) {
                step.work().run();
            }
            setLastError(null);
        } catch (IOException e) {
            health.failUnlessFull(e);
            setLastError(e);
            if (health.isOpen() && !TooManyOpenFiles.caused(e)) {
                // The cause is decided once, here: a caller that checked again might find space and fail the directory.
                var full = new DiskFullException("The disk of " + health.partition() + " is full");
                full.initCause(e);
                throw full;
            }
            throw e;
        } finally {
            draining.unlock();
        }
    }

    /** Drops the queue of a closed log. The records were never written, so {@link #firstOffset} stays. */
    public void discard() {
        draining.lock();
        try {
            synchronized (this) {
                steps.forEach(step -> backlogBytes.addAndGet(-step.bytes()));
                steps.clear();
            }
        } finally {
            draining.unlock();
        }
    }

    private synchronized @Nullable Step first() {
        return steps.peek();
    }

    /** Removes the finished step, and returns the next one. */
    private synchronized @Nullable Step removeFirst() {
        backlogBytes.addAndGet(-steps.remove().bytes());
        Step next = steps.peek();
        firstOffset = next == null ? Long.MAX_VALUE : next.fromOffset();
        return next;
    }

    private void setLastError(@Nullable IOException now) {
        boolean changed = (lastError == null) != (now == null);
        lastError = now;
        if (changed && health.isOpen()) {
            health.reportRoomChanged();
        }
    }
}
