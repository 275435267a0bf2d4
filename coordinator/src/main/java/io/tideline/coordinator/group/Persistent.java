package io.tideline.coordinator.group;

import io.tideline.coordinator.shard.Journal;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Loop;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A timer that retries its task for as long as the log refuses it, as it does while too few replicas are in sync. */
final class Persistent implements Loop.Timer {
    private static final Logger LOG = LoggerFactory.getLogger(Persistent.class);
    private static final long RETRY_MS = 500;

    private final Journal journal;
    private final Runnable task;
    private Loop.Timer next;
    private boolean cancelled;

    Persistent(Journal journal, long delayMs, Runnable task) {
        this.journal = journal;
        this.task = task;
        this.next = journal.schedule(delayMs, this::run);
    }

    @Override
    public void cancel() {
        cancelled = true;
        next.cancel();
    }

    private void run() {
        try {
            task.run();
        } catch (Failure refused) {
            LOG.debug("A group's timer will run again: {}", refused.getMessage());
            if (!cancelled) {
                next = journal.schedule(RETRY_MS, this::run);
            }
        }
    }
}
