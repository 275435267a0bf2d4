package io.tideline.client.internal.cluster;

import io.netty.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;

/**
 * Runs one task on the loop, as seldom as its callers allow. Each run clears the alarm, so the task must set it again
 * for whatever it leaves waiting.
 */
public final class Alarm {
    private final Cluster cluster;
    private final Runnable task;
    private final AtomicBoolean posted = new AtomicBoolean();
    private volatile @Nullable Long dueAt;
    private @Nullable Future<?> timer;
    private long timerAt;

    public Alarm(Cluster cluster, Runnable task) {
        this.cluster = cluster;
        this.task = task;
    }

    /** Runs the task soon, once for any number of calls. For any thread. */
    public void ring() {
        if (!posted.get() && posted.compareAndSet(false, true)) {
            cluster.post(() -> {
                posted.set(false);
                run();
            });
        }
    }

    /** Rings unless a run will begin by {@code deadline} anyway, which spares the loop a wake-up. For any thread. */
    public void ringUnlessDueBy(long deadline) {
        Long due = dueAt;
        if (due == null || due - deadline > 0) {
            ring();
        }
    }

    /** Runs the task at {@code deadline} or before. Only for the loop. */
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
        // Cleared first: a thread that sees the old time knows that this run has yet to look at its work.
        dueAt = null;
        task.run();
    }
}
