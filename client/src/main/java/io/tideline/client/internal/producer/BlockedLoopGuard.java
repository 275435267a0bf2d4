package io.tideline.client.internal.producer;

import io.netty.channel.EventLoop;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadInfo;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The guard against a callback that blocks the event loop, and with it all of the producer's timeouts. The future of a
 * send refuses such a wait by itself, but the one that {@link CompletableFuture#allOf} makes of it cannot. Failing the
 * sends from another thread ends that wait. Nothing tells it from a slow callback's wait for something else, so the
 * sends fail only when their time is up anyway.
 */
final class BlockedLoopGuard {
    private static final Logger LOG = LoggerFactory.getLogger(BlockedLoopGuard.class);
    private static final int CHECK_INTERVAL_MS = 100;
    private static final long LONG_WAIT_NANOS = TimeUnit.SECONDS.toNanos(1);

    private final long deliveryTimeoutNanos;
    private final Supplier<List<SendCallback>> allUnfinished;
    private final Set<SendCallback> madeInCallbacks = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean watching = new AtomicBoolean();
    private volatile @Nullable Thread loopThread;

    BlockedLoopGuard(EventLoop loop, Duration deliveryTimeout, Supplier<List<SendCallback>> allUnfinished) {
        this.deliveryTimeoutNanos = TimeUnit.NANOSECONDS.convert(deliveryTimeout);
        this.allUnfinished = allUnfinished;
        loop.execute(() -> loopThread = Thread.currentThread());
    }

    /** Wraps the callback of a send that a callback makes, so that it times out even if the loop then blocks. */
    SendCallback watched(SendCallback callback) {
        madeInCallbacks.add(callback);
        startWatching();
        return new SendCallback() {
            @Override
            public void stored(PartitionName partition, long offset, OptionalLong logAppendTime) {
                madeInCallbacks.remove(callback);
                callback.stored(partition, offset, logAppendTime);
            }

            @Override
            public void failed(ApiException failure) {
                madeInCallbacks.remove(callback);
                callback.failed(failure);
            }

            @Override
            public void abandon(ApiException failure) {
                callback.abandon(failure);
            }
        };
    }

    private void startWatching() {
        if (watching.compareAndSet(false, true)) {
            checkLater(new WaitTimer());
        }
    }

    private void checkLater(WaitTimer timer) {
        CompletableFuture.delayedExecutor(CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS)
                .execute(() -> check(timer));
    }

    private void check(WaitTimer timer) {
        if (timer.sample() >= deliveryTimeoutNanos) {
            List<SendCallback> sends = List.copyOf(madeInCallbacks);
            sends.forEach(madeInCallbacks::remove);
            abandon(sends);
        }
        if (!madeInCallbacks.isEmpty()) {
            checkLater(timer);
            return;
        }
        watching.set(false);
        if (!madeInCallbacks.isEmpty()) {
            startWatching();
        }
    }

    /**
     * Waits for work of the loop. It fails every unfinished send, and then waits only a moment longer, once a single
     * wait of the loop has lasted for the delivery timeout, or for a second when the caller's own timeout is over.
     *
     * @return whether the work is done
     */
    boolean await(CountDownLatch done, long timeoutNanos) throws InterruptedException {
        long start = System.nanoTime();
        var timer = new WaitTimer();
        while (!done.await(CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS)) {
            long limitNanos = System.nanoTime() - start >= timeoutNanos ? LONG_WAIT_NANOS : deliveryTimeoutNanos;
            if (timer.sample() >= limitNanos) {
                abandon(allUnfinished.get());
                return done.await(LONG_WAIT_NANOS, TimeUnit.NANOSECONDS);
            }
        }
        return true;
    }

    private IllegalStateException whereBlocked() {
        var where = new IllegalStateException("The network thread is blocked here.");
        Thread thread = loopThread;
        if (thread != null) {
            where.setStackTrace(thread.getStackTrace());
        }
        return where;
    }

    private void abandon(List<SendCallback> sends) {
        LOG.error(
                "A callback blocks the producer's network thread, so {} unfinished sends fail.",
                sends.size(),
                whereBlocked());
        ApiException failure = new ApiException(
                        ErrorCode.TIMED_OUT,
                        "A callback blocks the producer's network thread, so this send got no result. Chain futures with thenCompose, or use an Async stage.")
                .withOutcomeUnknown();
        // The callbacks of these sends may block as well, so they get a thread that nothing else needs.
        var failing = new Thread(() -> sends.forEach(send -> send.abandon(failure)), "tideline-blocked-callback");
        failing.setDaemon(true);
        failing.start();
    }

    /** The timer of the loop's current wait. The JVM counts a thread's waits, which tells one long wait from many short ones. */
    private final class WaitTimer {
        private long waitNumber = -1;
        private long since;
        private boolean logged;

        /** Returns for how many nanoseconds the samples have found the loop in the same wait, and logs a long one. */
        long sample() {
            Thread thread = loopThread;
            // An idle loop waits in native code, where it counts as runnable.
            ThreadInfo info = thread == null || thread.getState() == Thread.State.RUNNABLE
                    ? null
                    : ManagementFactory.getThreadMXBean().getThreadInfo(thread.getId());
            long number = info == null ? -1 : info.getWaitedCount() + info.getBlockedCount();
            long now = System.nanoTime();
            if (info == null || number != waitNumber) {
                waitNumber = number;
                since = now;
            }
            if (!logged && now - since >= LONG_WAIT_NANOS) {
                logged = true;
                LOG.error(
                        "A callback blocks the producer's network thread, so nothing is sent. If it waits for a send,"
                                + " chain the futures with thenCompose, or use an Async stage.",
                        whereBlocked());
            }
            return now - since;
        }
    }
}
