package io.tideline.log.state;

import io.tideline.log.disk.Disk;
import io.tideline.log.segment.LogSegments;
import io.tideline.log.segment.TruncationGeneration;
import io.tideline.thread.LoopThreads;
import java.io.IOException;
import java.util.concurrent.locks.ReentrantLock;

/** The lock held by whatever syncs, truncates, replaces or deletes a log's files. Appends and reads never take it. */
public final class MaintenanceLock {
    private final Disk disk;
    private final LogHealth health;
    private final ReentrantLock lock = new ReentrantLock();

    public MaintenanceLock(Disk disk, LogHealth health) {
        this.disk = disk;
        this.health = health;
    }

    /** Runs work that a full disk may stop at any point, to be repeated later. Any other fault fails the directory. */
    public void run(Disk.Work work) throws IOException {
        acquire();
        try {
            health.checkOpen();
            work.run();
        } catch (IOException e) {
            health.failUnlessFull(e);
            throw e;
        } finally {
            release();
        }
    }

    /** Runs work that leaves memory and disk inconsistent if it stops halfway, so any fault fails the directory. */
    public void runOrFail(Disk.Work work) throws IOException {
        run(() -> {
            try {
                disk.withReservedDescriptors(work);
            } catch (IOException e) {
                health.fail(e);
                throw e;
            }
        });
    }

    /** Waits for any truncation under way, which starts its generation before it has finished changing the files. */
    public TruncationGeneration stableGenerationOf(LogSegments segments) {
        acquire();
        try {
            return segments.generation();
        } finally {
            release();
        }
    }

    public void acquire() {
        LoopThreads.checkMayBlock("wait for the maintenance of a log");
        lock.lock();
    }

    public boolean tryAcquire() {
        return lock.tryLock();
    }

    public void release() {
        lock.unlock();
    }
}
