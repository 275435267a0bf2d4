package io.tideline.loop;

import java.util.Comparator;
import java.util.PriorityQueue;
import java.util.Queue;

/** A loop whose time passes, and whose tasks run, only when a test says so. */
public class ManualLoop implements Loop {
    private record Due(long atMs, long order, Runnable task) {}

    private final Queue<Due> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Due::atMs).thenComparingLong(Due::order));
    private long nowMs;
    private long scheduled;

    public ManualLoop() {
        this(0);
    }

    public ManualLoop(long startMs) {
        this.nowMs = startMs;
    }

    public final long nowMs() {
        return nowMs;
    }

    public final int pendingTasks() {
        return tasks.size();
    }

    protected final void dropTasks() {
        tasks.clear();
    }

    public void runFor(long ms) {
        long endMs = nowMs + ms;
        while (!tasks.isEmpty() && tasks.element().atMs() <= endMs) {
            Due next = tasks.remove();
            nowMs = next.atMs();
            next.task().run();
        }
        nowMs = endMs;
    }

    @Override
    public void execute(Runnable task) {
        schedule(0, task);
    }

    @Override
    public boolean inLoop() {
        return true;
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        var due = new Due(nowMs + delayMs, scheduled++, task);
        tasks.add(due);
        return () -> tasks.remove(due);
    }
}
