package io.tideline.client.internal.cluster;

import io.netty.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * A trigger that runs one task on the event loop, and coalesces the requests to run it. Each run clears the requested
 * deadline, so the task must call {@link #setFor} again for any work that it leaves waiting.
 */
public final class Wakeup {
    private final ClusterConnection cluster;
    private final Runnable task;
    private final AtomicBoolean posted = new AtomicBoolean();
    private volatile @Nullable Long dueAt;
    private @Nullable Future<?> timer;
    private long timerAt;

    public Wakeup(ClusterConnection cluster, Runnable task) {
        this.cluster = cluster;
        this.task = task;
    }

    /** Runs the task soon, once for any number of calls. Any thread may call this. */
    public void wake() {
        if (!posted.get() && posted.compareAndSet(false, true)) {
            cluster.post(() -> {
                posted.set(false);
                run();
            });
        }
    }

    /** As {@link #wake}, unless a run begins by {@code deadline} anyway, which saves a wake-up. Thread-safe. */
    public void wakeUnlessDueBy(long deadline) {
        Long due = dueAt;
        if (due == null || due - deadline > 0) {
            wake();
        }
    }

    /** Runs the task at {@code deadline} or before. Only the event loop may call this. */
    public void setFor(long deadline) {
        if (timer == null || deadline - timerAt < 0) {
            if (timer != null) {
                timer.cancel(false);
            }
            timerAt = deadline;
            timer = cluster.loop().schedule(this::onTimer, deadline - System.nanoTime(), TimeUnit.NANOSECONDS);
        }
        dueAt = timerAt;
    }

    private void onTimer() {
        timer = null;
        run();
    }

    private void run() {
        // The deadline is cleared first, so a thread that still sees it knows that this run will find its work.
        dueAt = null;
        task.run();
    }
}
