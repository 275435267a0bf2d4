package io.tideline.loop;

import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/** A task that runs once for any number of requests made before it starts. This is where batching comes from. */
public final class CoalescedTask {
    private final Executor executor;
    private final AtomicBoolean queued = new AtomicBoolean();
    private final Runnable run;

    public CoalescedTask(Executor executor, Runnable task) {
        this.executor = executor;
        this.run = () -> {
            queued.set(false);
            task.run();
        };
    }

    /** Any thread. */
    public void request() {
        if (!queued.get() && queued.compareAndSet(false, true)) {
            executor.execute(run);
        }
    }
}
