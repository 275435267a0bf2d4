package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.PartitionId;
import java.util.Collections;
import java.util.NavigableMap;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * What a member owns. Each partition maps to the epoch in which the member got it. Whenever the member lets go of one,
 * its epoch rises, which is what tells a late commit from a good one.
 *
 * @param heardEpoch the one that the member had reported when this was stored. The answers since may all be lost.
 * @param revoking still the member's, but it has been asked to give them up
 * @param waiting whether its target has partitions that others have yet to give up
 */
record Holding(
        int epoch,
        int heardEpoch,
        NavigableMap<PartitionId, Integer> assigned,
        NavigableMap<PartitionId, Integer> revoking,
        boolean waiting) {
    /** The epoch of a static member that has stopped, and whose partitions are kept for its successor. */
    static final int AWAY = -2;

    private static final NavigableMap<PartitionId, Integer> NOTHING = Collections.emptyNavigableMap();
    static final Holding NONE = new Holding(0, 0, NOTHING, NOTHING, false);

    boolean isRevoking() {
        return !revoking.isEmpty();
    }

    boolean hasReached(int targetEpoch) {
        return epoch == targetEpoch && !waiting && !isRevoking();
    }

    /** Whether a member that says this can have been told it. */
    boolean explains(int reportedEpoch, @Nullable Set<PartitionId> owned) {
        return reportedEpoch == epoch
                || (reportedEpoch >= heardEpoch
                        && reportedEpoch < epoch
                        && owned != null
                        && owned.stream().allMatch(partition -> hasHeldSince(reportedEpoch, partition)));
    }

    boolean hasHeldSince(int someEpoch, PartitionId partition) {
        Integer since = assigned.getOrDefault(partition, revoking.get(partition));
        return since != null && since <= someEpoch;
    }

    /**
     * One step toward the target: first give up what is not in it, then take what is free.
     *
     * @param owned what the member says that it has, or null if it did not say
     */
    Holding toward(Target target, int reportedEpoch, @Nullable Set<PartitionId> owned, Predicate<PartitionId> isFree) {
        if (hasReached(target.epoch()) || mayOwnAny(owned, revoking)) {
            return this;
        }
        NavigableMap<PartitionId, Integer> kept = new TreeMap<>();
        NavigableMap<PartitionId, Integer> lost = new TreeMap<>();
        assigned.forEach(
                (partition, since) -> (target.partitions().contains(partition) ? kept : lost).put(partition, since));
        if (mayOwnAny(owned, lost)) {
            // A second revocation in a row takes a second new target, so the member stays below the target's epoch.
            return new Holding(isRevoking() ? epoch + 1 : epoch, reportedEpoch, kept, lost, false);
        }
        for (PartitionId partition : target.partitions()) {
            if (revoking.containsKey(partition) || isFree.test(partition)) {
                kept.put(partition, target.epoch());
            }
        }
        // Nothing need be stored while the member only waits.
        return epoch == target.epoch() && !isRevoking() && kept.equals(assigned)
                ? this
                : new Holding(
                        target.epoch(),
                        reportedEpoch,
                        kept,
                        NOTHING,
                        kept.size() < target.partitions().size());
    }

    /** For a static member that stops, or for its successor. Neither is reading anything. */
    Holding idleAt(int newEpoch) {
        return new Holding(newEpoch, newEpoch, assigned, NOTHING, false);
    }

    private static boolean mayOwnAny(@Nullable Set<PartitionId> owned, NavigableMap<PartitionId, Integer> partitions) {
        return !partitions.isEmpty()
                && (owned == null || partitions.keySet().stream().anyMatch(owned::contains));
    }
}
