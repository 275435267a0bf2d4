package io.tideline.client.internal.producer;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;

/**
 * Which partitions the next turn visits. One that only waits for answers rests, so a turn costs what has changed and not
 * what is in flight. Belongs to the loop.
 */
final class Agenda<P> {
    private final Set<P> due = new LinkedHashSet<>();
    private final Set<P> resting = new HashSet<>();

    /** No resting partition has an earlier deadline. The one that set it may have been woken since. */
    private long restingUntil;

    /** Puts it at the back, unless it is due already. */
    void wake(P partition) {
        resting.remove(partition);
        due.add(partition);
    }

    void wakeAll() {
        due.addAll(resting);
        resting.clear();
    }

    /** It comes up again when it is woken, or by its deadline. */
    void rest(P partition, long deadline) {
        if (due.contains(partition)) {
            return; // Something happened to it during its visit.
        }
        if (resting.isEmpty() || deadline - restingUntil < 0) {
            restingUntil = deadline;
        }
        resting.add(partition);
    }

    /** When a turn must come, even if nothing happens. */
    OptionalLong nextDeadline() {
        return resting.isEmpty() ? OptionalLong.empty() : OptionalLong.of(restingUntil);
    }

    /** Those to visit, in order. Each is forgotten unless it is woken or put to rest again. */
    List<P> takeDue(long now) {
        if (!resting.isEmpty() && now - restingUntil >= 0) {
            wakeAll();
        }
        List<P> taken = new ArrayList<>(due);
        due.clear();
        return taken;
    }
}
