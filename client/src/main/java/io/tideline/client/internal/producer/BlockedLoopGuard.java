package io.tideline.client.internal.producer;

import io.netty.channel.EventLoop;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The guard against a callback that blocks the event loop, and with it all of the producer's timeouts. The future of a
 * send refuses such a wait by itself, but the one that {@link CompletableFuture#allOf} makes of it cannot. Failing the
 * sends from another thread ends that wait.
 */
final class BlockedLoopGuard {
    private static final Logger LOG = LoggerFactory.getLogger(BlockedLoopGuard.class);
    private static final int CHECK_INTERVAL_MS = 100;

    /** The loop counts as blocked once it has been found waiting this many times in a row. */
    private static final int CHECKS = 10;

    private final Supplier<List<SendCallback>> allUnfinished;
    private final Set<SendCallback> madeInCallbacks = ConcurrentHashMap.newKeySet();
    private final AtomicBoolean watching = new AtomicBoolean();
    private volatile @Nullable Thread loopThread;

    BlockedLoopGuard(EventLoop loop, Supplier<List<SendCallback>> allUnfinished) {
        this.allUnfinished = allUnfinished;
        loop.execute(() -> loopThread = Thread.currentThread());
    }

    /** Wraps the callback of a send that a callback makes, so that it fails if the loop then waits for a future. */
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
            checkLater(null, 0);
        }
    }

    private void checkLater(@Nullable Object lastWait, int checks) {
        CompletableFuture.delayedExecutor(CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS)
                .execute(() -> check(lastWait, checks));
    }

    private void check(@Nullable Object lastWait, int checks) {
        Object wait = currentWaitForAFuture();
        int inARow = wait != null && wait.equals(lastWait) ? checks + 1 : 0;
        if (inARow == CHECKS) {
            List<SendCallback> sends = List.copyOf(madeInCallbacks);
            sends.forEach(madeInCallbacks::remove);
            abandon(sends);
        }
        if (!madeInCallbacks.isEmpty()) {
            checkLater(wait, inARow);
            return;
        }
        watching.set(false);
        if (!madeInCallbacks.isEmpty()) {
            startWatching();
        }
    }

    /** The object that stands for the loop's wait, if that is for a future. The JDK makes a new one for each wait. */
    private @Nullable Object currentWaitForAFuture() {
        Thread thread = loopThread;
        Object blocker = thread == null ? null : LockSupport.getBlocker(thread);
        return blocker != null && blocker.getClass().getNestHost() == CompletableFuture.class ? blocker : null;
    }

    /**
     * Waits for work of the loop. If the loop is blocked when the limit has passed, it fails every unfinished send,
     * and then waits only a moment longer.
     *
     * @return whether the work is done
     */
    boolean await(CountDownLatch done, long limitNanos) throws InterruptedException {
        long start = System.nanoTime();
        int inARow = 0;
        while (!done.await(CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS)) {
            Thread thread = loopThread;
            // An idle loop waits in native code, where it counts as runnable.
            inARow = thread == null || thread.getState() == Thread.State.RUNNABLE ? 0 : inARow + 1;
            if (inARow >= CHECKS && System.nanoTime() - start >= limitNanos) {
                abandon(allUnfinished.get());
                return done.await((long) CHECKS * CHECK_INTERVAL_MS, TimeUnit.MILLISECONDS);
            }
        }
        return true;
    }

    private void abandon(List<SendCallback> sends) {
        var where = new IllegalStateException("The network thread is blocked here.");
        Thread thread = loopThread;
        if (thread != null) {
            where.setStackTrace(thread.getStackTrace());
        }
        LOG.error("A callback blocks the producer's network thread, so {} unfinished sends fail.", sends.size(), where);
        ApiException failure = new ApiException(
                        ErrorCode.TIMED_OUT,
                        "A callback blocks the producer's network thread, so this send got no result. Chain futures with thenCompose, or use an Async stage.")
                .withOutcomeUnknown();
        // The callbacks of these sends may block as well, so they get a thread that nothing else needs.
        var failing = new Thread(() -> sends.forEach(send -> send.abandon(failure)), "tideline-blocked-callback");
        failing.setDaemon(true);
        failing.start();
    }
}
