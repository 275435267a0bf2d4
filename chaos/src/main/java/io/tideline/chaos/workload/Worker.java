package io.tideline.chaos.workload;

import com.google.common.util.concurrent.Futures;
import java.util.concurrent.FutureTask;

/** A thread that repeats one step until it is stopped. */
public final class Worker {
    private final FutureTask<Boolean> task;
    private volatile boolean stopping;

    /** @param step returns soon, whatever the cluster does */
    private Worker(Runnable step) {
        this.task = new FutureTask<>(() -> {
            while (!stopping) {
                step.run();
            }
            return true;
        });
    }

    public static Worker start(String name, Runnable step) {
        var worker = new Worker(step);
        var thread = new Thread(worker.task, name);
        thread.setDaemon(true);
        thread.start();
        return worker;
    }

    /** Waits for the step in progress, and throws whatever ended the thread early. */
    public void stop() {
        stopping = true;
        Futures.getUnchecked(task);
    }
}
