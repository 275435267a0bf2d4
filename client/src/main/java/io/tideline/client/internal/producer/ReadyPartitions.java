package io.tideline.client.internal.producer;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/**
 * The partitions that the sender's next pass visits. One that only waits for responses is idle, so the cost of a pass
 * depends on what has changed and not on what is in flight. It is confined to the event loop.
 */
final class ReadyPartitions<P> {
    private final Set<P> due = new LinkedHashSet<>();
    private final Set<P> idle = new HashSet<>();

    /** No idle partition has an earlier deadline than this. The one that set it may have been woken since. */
    private long idleUntil;

    /** Queues the partition for the next pass, unless it is queued already. */
    void wake(P partition) {
        idle.remove(partition);
        due.add(partition);
    }

    void wakeAll() {
        due.addAll(idle);
        idle.clear();
    }

    /** Marks the partition idle until it is woken, or at the latest until its deadline. */
    void markIdle(P partition, long deadline) {
        if (due.contains(partition)) {
            return; // The partition was woken during its visit.
        }
        if (idle.isEmpty() || deadline - idleUntil < 0) {
            idleUntil = deadline;
        }
        idle.add(partition);
    }

    /** When the next pass must run, even if nothing happens. */
    OptionalLong nextDeadline() {
        return idle.isEmpty() ? OptionalLong.empty() : OptionalLong.of(idleUntil);
    }

    /** Removes and returns the partitions to visit, in order. Each is forgotten unless it is woken or marked idle. */
    List<P> takeDue(long now) {
        if (!idle.isEmpty() && now - idleUntil >= 0) {
            wakeAll();
        }
        List<P> taken = new ArrayList<>(due);
        due.clear();
        return taken;
    }
}
