package io.tideline.server.kafka.wire;

import io.netty.util.concurrent.DefaultThreadFactory;
import io.tideline.loop.CoalescedTask;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;

/**
 * The thread that decodes and handles requests which name so many things that they would hold up a loop. A broker runs
 * one at a time, since a decoded request takes many times its size in heap. The others wait as bytes, which {@code
 * queued.max.request.bytes} bounds. Thread-safe.
 */
public final class LargeRequests {
    private static final long IDLE_SECONDS = 10;

    /** Its thread ends when idle, so there is nothing to close. The permit keeps its queue to one task. */
    private final Executor worker = new ThreadPoolExecutor(
            0,
            1,
            IDLE_SECONDS,
            TimeUnit.SECONDS,
            new LinkedBlockingQueue<>(),
            new DefaultThreadFactory("large-requests", true));

    /** The retries that wait for the permit, at most one for each connection. */
    private final Set<CoalescedTask> waiting = new LinkedHashSet<>();

    private boolean taken;

    /** Takes the one permit, or else arranges for {@code retry} to run once that is free. */
    synchronized boolean tryAcquire(CoalescedTask retry) {
        if (taken) {
            waiting.add(retry);
            return false;
        }
        taken = true;
        return true;
    }

    /** Only the holder of the permit may call this. */
    void execute(Runnable handling) {
        worker.execute(handling);
    }

    void release() {
        List<CoalescedTask> woken;
        synchronized (this) {
            taken = false;
            woken = List.copyOf(waiting);
            waiting.clear();
        }
        woken.forEach(CoalescedTask::request);
    }
}
