package io.tideline.benchmarks;

import io.tideline.testkit.console.CommandFailure;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;

/** A task that runs on a thread of its own. */
final class BackgroundTask<T> {
    private final String name;
    private final FutureTask<T> task;

    private BackgroundTask(String name, Callable<T> work) {
        this.name = name;
        this.task = new FutureTask<>(work);
    }

    static <T> BackgroundTask<T> start(String name, Callable<T> work) {
        var background = new BackgroundTask<>(name, work);
        var thread = new Thread(background.task, name);
        thread.setDaemon(true);
        thread.start();
        return background;
    }

    boolean isDone() {
        return task.isDone();
    }

    T result() throws InterruptedException {
        try {
            return task.get();
        } catch (ExecutionException e) {
            throw new CommandFailure("%s failed: %s".formatted(name, e.getCause()), e);
        }
    }
}
