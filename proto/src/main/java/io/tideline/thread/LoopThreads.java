package io.tideline.thread;

import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The mark on a broker's event loops, which must never block. Whatever may wait for a disk, ZooKeeper, DNS or another
 * thread calls {@link #checkMayBlock} first. That goes by the thread and not by the time taken, so with assertions on it
 * catches a blocking call even when the call happens to be quick.
 */
public final class LoopThreads {
    /** Begins the line that is logged for a violation. */
    public static final String REPORT = "BLOCKED LOOP:";

    private static final Logger LOG = LoggerFactory.getLogger(LoopThreads.class);
    private static final boolean CHECKING = LoopThreads.class.desiredAssertionStatus();
    private static final ThreadLocal<Boolean> IS_LOOP = ThreadLocal.withInitial(() -> false);
    private static final AtomicReference<@Nullable AssertionError> FIRST_VIOLATION = new AtomicReference<>();

    public interface Task<E extends Exception> {
        void run() throws E;
    }

    private LoopThreads() {}

    /** The calling thread is a loop for the rest of its life. */
    public static void markCurrent() {
        IS_LOOP.set(true);
    }

    public static boolean isCurrent() {
        return IS_LOOP.get();
    }

    /** For a thread that plays several parts, as the simulator's does. */
    public static <E extends Exception> void runAsLoop(Task<E> task) throws E {
        runAs(true, task);
    }

    /** For the few cases in which a loop has nothing better to do than to wait. The caller's comment says why. */
    public static <E extends Exception> void blockOnPurpose(Task<E> task) throws E {
        runAs(false, task);
    }

    /** Does nothing unless assertions are on. A violation is also logged and kept, in case someone catches the error. */
    public static void checkMayBlock(String action) {
        if (CHECKING && isCurrent()) {
            var violation = new AssertionError("An event loop was about to " + action);
            FIRST_VIOLATION.compareAndSet(null, violation);
            LOG.error("{} {}", REPORT, violation.getMessage(), violation);
            throw violation;
        }
    }

    /** The first since the last call. */
    public static Optional<AssertionError> takeViolation() {
        return Optional.ofNullable(FIRST_VIOLATION.getAndSet(null));
    }

    private static <E extends Exception> void runAs(boolean loop, Task<E> task) throws E {
        boolean before = isCurrent();
        IS_LOOP.set(loop);
        try {
            task.run();
        } finally {
            IS_LOOP.set(before);
        }
    }
}
