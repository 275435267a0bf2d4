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
final class Agenda<P> {
    private final Set<P> due = new LinkedHashSet<>();
    private final Set<P> resting = new HashSet<>();

    /** No idle partition has an earlier deadline than this. The one that set it may have been woken since. */
    private long restingUntil;

    /** Queues the partition for the next pass, unless it is queued already. */
    void wake(P partition) {
        resting.remove(partition);
        due.add(partition);
    }

    void wakeAll() {
        due.addAll(resting);
        resting.clear();
    }

    /** Marks the partition idle until it is woken, or at the latest until its deadline. */
    void rest(P partition, long deadline) {
        if (due.contains(partition)) {
            return; // The partition was woken during its visit.
        }
        if (resting.isEmpty() || deadline - restingUntil < 0) {
            restingUntil = deadline;
        }
        resting.add(partition);
    }

    /** When the next pass must run, even if nothing happens. */
    OptionalLong nextDeadline() {
        return resting.isEmpty() ? OptionalLong.empty() : OptionalLong.of(restingUntil);
    }

    /** Removes and returns the partitions to visit, in order. Each is forgotten unless it is woken or marked idle. */
    List<P> takeDue(long now) {
        if (!resting.isEmpty() && now - restingUntil >= 0) {
            wakeAll();
        }
        List<P> taken = new ArrayList<>(due);
        due.clear();
        return taken;
    }
}
