package io.tideline.replication.loop;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;

/** A link and its loop, which runs only when told to. */
final class FakeLink<M> implements Link<M>, Loop {
    final List<M> sent = new ArrayList<>();
    boolean ready = true;
    int requests;

    private final Queue<Runnable> tasks = new ArrayDeque<>();

    void runTasks() {
        while (!tasks.isEmpty()) {
            tasks.remove().run();
        }
    }

    @Override
    public void execute(Runnable task) {
        tasks.add(task);
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        throw new AssertionError("nothing here needs a timer");
    }

    @Override
    public Loop loop() {
        return this;
    }

    @Override
    public boolean isReady() {
        return ready;
    }

    @Override
    public void send(M message) {
        sent.add(message);
    }

    @Override
    public void requestMessage() {
        requests++;
    }

    @Override
    public void finish() {
        ready = false;
    }

    @Override
    public void abort(String reason) {
        ready = false;
    }
}
