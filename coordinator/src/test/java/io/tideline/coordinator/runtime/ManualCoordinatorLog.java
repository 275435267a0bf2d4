package io.tideline.coordinator.runtime;

import io.micrometer.core.instrument.Timer;
import io.tideline.loop.Reply;
import java.util.Comparator;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Queue;

/** A log on which everything commits at once, and time passes only when told. A subclass keeps the records. */
public abstract class ManualCoordinatorLog implements CoordinatorLog {
    private record Task(long dueMs, long order, Runnable action) {}

    private final Queue<Task> tasks =
            new PriorityQueue<>(Comparator.comparingLong(Task::dueMs).thenComparingLong(Task::order));
    private long nowMs;
    private long scheduled;
    private int epoch;

    protected ManualCoordinatorLog(long startMs) {
        this.nowMs = startMs;
    }

    public final void pass(long ms) {
        long untilMs = nowMs + ms;
        while (!tasks.isEmpty() && tasks.element().dueMs() <= untilMs) {
            Task task = tasks.remove();
            nowMs = task.dueMs();
            task.action().run();
        }
        nowMs = untilMs;
    }

    /** The last machine's tasks end with it. */
    protected final void beginEpoch() {
        tasks.clear();
        epoch++;
    }

    @Override
    public boolean inLoop() {
        return true;
    }

    @Override
    public final void requireFlush() {}

    @Override
    public final <T> void afterCommit(T result, Reply<T> reply) {
        reply.ok(result);
    }

    @Override
    public final <T> void afterLeadershipCheck(T result, Reply<T> reply) {
        reply.ok(result);
    }

    @Override
    public final boolean predatesUncleanElection(long offset) {
        return false;
    }

    @Override
    public final int epoch() {
        return epoch;
    }

    @Override
    public final long nowMs() {
        return nowMs;
    }

    @Override
    public final OptionalLong reachedMs() {
        return OptionalLong.of(nowMs);
    }

    @Override
    public final void execute(Runnable task) {
        schedule(0, task);
    }

    @Override
    public final Timer schedule(long delayMs, Runnable action) {
        var task = new Task(nowMs + delayMs, scheduled++, action);
        tasks.add(task);
        return () -> tasks.remove(task);
    }
}
