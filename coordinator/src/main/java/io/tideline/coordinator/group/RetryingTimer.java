package io.tideline.coordinator.group;

import io.tideline.coordinator.runtime.CoordinatorLog;
import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A timer that retries its task for as long as the log refuses it, as it does while too few replicas are in sync. */
final class RetryingTimer implements Loop.Timer {
    private static final Logger LOG = LoggerFactory.getLogger(RetryingTimer.class);
    private static final long RETRY_MS = 500;

    private final CoordinatorLog coordinatorLog;
    private final Runnable task;
    private Loop.Timer next;
    private boolean cancelled;

    RetryingTimer(CoordinatorLog coordinatorLog, long delayMs, Runnable task) {
        this.coordinatorLog = coordinatorLog;
        this.task = task;
        this.next = coordinatorLog.schedule(delayMs, this::run);
    }

    @Override
    public void cancel() {
        cancelled = true;
        next.cancel();
    }

    private void run() {
        try {
            task.run();
        } catch (ApiException refused) {
            LOG.debug("A group's timer will run again: {}", refused.getMessage());
            if (!cancelled) {
                next = coordinatorLog.schedule(RETRY_MS, this::run);
            }
        }
    }
}
