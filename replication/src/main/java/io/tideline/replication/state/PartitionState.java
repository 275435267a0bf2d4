package io.tideline.replication.state;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * A partition's replicas, leader, leader epoch, ISR and eligible leader replicas (ELR, KIP-966), as stored.
 *
 * <p>Every member of {@code isr} and {@code eligible} has every committed record. A {@code lastKnownEligible} replica
 * had them all when it last stopped, but may have lost some since. The last two sets are empty while the ISR is large
 * enough for the high watermark to move, since those outside the ISR would then fall behind it.
 *
 * @param version rises with every write, even one that changes nothing else
 * @param replicas the first is the preferred leader. During a reassignment, it has both the old and the new.
 * @param leaderEpoch rises whenever a leader starts or stops leading, or the set of replicas changes
 * @param logEnds what the last known ELR have reported since the partition last had a leader
 * @param awaitedDirectories for each replica in the last known ELR whose broker has since started without one of its
 *     log directories: the ids of all that it had. A log elsewhere is not the one that held the committed records.
 * @param minInSync {@code min.insync.replicas}, capped at the replica count. It is stored here so that it changes in
 *     the same write as the sets that depend on it.
 * @param uncleanEpoch the last epoch whose leader was not known to have every committed record
 * @param unclearedLoss set by an unclean election, until an operator clears it
 * @param released brokers that a reassignment took the partition from, and that have yet to destroy their logs. One
 *     that is a replica again holds nothing until it has: its old log missed tombstones that the others have since
 *     dropped.
 * @param copy {@link CopyState#NONE} unless the topic has a {@link TopicMirror}
 */
public record PartitionState(
        int version,
        List<Integer> replicas,
        OptionalInt leader,
        int leaderEpoch,
        Set<Integer> isr,
        Set<Integer> eligible,
        Set<Integer> lastKnownEligible,
        Map<Integer, LogEnd> logEnds,
        Map<Integer, Set<String>> awaitedDirectories,
        int minInSync,
        OptionalInt uncleanEpoch,
        Optional<DataLoss> unclearedLoss,
        Optional<Reassignment> reassignment,
        Set<Integer> released,
        CopyState copy) {

    public PartitionState {
        replicas = List.copyOf(replicas);
        isr = sorted(isr);
        eligible = sorted(eligible);
        lastKnownEligible = sorted(lastKnownEligible);
        released = sorted(released);
        logEnds = logEnds.isEmpty() ? Map.of() : Collections.unmodifiableMap(new TreeMap<>(logEnds));
        awaitedDirectories = awaitedDirectories.isEmpty()
                ? Map.of()
                : Collections.unmodifiableMap(new TreeMap<>(awaitedDirectories));
        if (leader.isPresent() && !isr.contains(leader.getAsInt())) {
            throw new IllegalArgumentException("leader " + leader.getAsInt() + " is not in the ISR " + isr);
        }
    }

    /** A new partition. It is empty, so every replica is in sync. */
    public static PartitionState initial(List<Integer> replicas, int minInSync) {
        return initial(replicas, broker -> true, minInSync);
    }

    /**
     * A new partition whose ISR is the replicas that are up. The others are not eligible to lead until they have caught
     * up. If none is up, nothing can be written without one of them, so all are in sync.
     */
    public static PartitionState initial(List<Integer> replicas, Predicate<Integer> isUp, int minInSync) {
        List<Integer> isr = replicas.stream().anyMatch(isUp)
                ? replicas.stream().filter(isUp).toList()
                : replicas;
        return new PartitionState(
                0,
                replicas,
                OptionalInt.of(isr.get(0)),
                0,
                Set.copyOf(isr),
                Set.of(),
                Set.of(),
                Map.of(),
                Map.of(),
                Math.min(minInSync, replicas.size()),
                OptionalInt.empty(),
                Optional.empty(),
                Optional.empty(),
                Set.of(),
                CopyState.NONE);
    }

    /** The replicas from before the reassignment, if one is under way. */
    public List<Integer> restingReplicas() {
        return reassignment.map(Reassignment::from).orElse(replicas);
    }

    /** The replicas after the reassignment, if one is under way. */
    public List<Integer> targetReplicas() {
        return reassignment.map(Reassignment::to).orElse(replicas);
    }

    /** A replica that is still being added is not missing. */
    public boolean isUnderReplicated() {
        return isr.size() < restingReplicas().size();
    }

    /** Whether the broker holds a replica that is out of sync. One that is still being added is not missing. */
    public boolean isMissing(int broker) {
        return restingReplicas().contains(broker) && !isr.contains(broker);
    }

    public boolean isLedBy(int broker) {
        return leader.isPresent() && leader.getAsInt() == broker;
    }

    /** Whether the ISR has at least min ISR members, without which the high watermark may not advance. */
    public boolean hasEnoughInSync() {
        return isr.size() >= minInSync;
    }

    /** Whether the broker is in the ISR or the ELR, and so counts as having every committed record. */
    public boolean vouchesFor(int broker) {
        return isr.contains(broker) || eligible.contains(broker);
    }

    /**
     * Whether the longest log may be elected though some of the candidates have none. It is complete unless more
     * replicas have lost data than min ISR allows for. Each candidate had every committed record, so even with a min
     * ISR of 1, one of several can be spared.
     */
    public boolean canSpare(long withoutLog, int candidates) {
        return withoutLog < Math.min(Math.max(2, minInSync), candidates);
    }

    /** Rebuilding a lost ZooKeeper starts the versions again, in a higher epoch. */
    public boolean isOlderThan(PartitionState other) {
        return leaderEpoch != other.leaderEpoch ? leaderEpoch < other.leaderEpoch : version < other.version;
    }

    /** Whether a leader that may have lacked committed records was elected after a log with this last epoch was written. */
    public boolean hadUncleanElectionAfter(OptionalInt lastEpoch) {
        return uncleanEpoch.orElse(-1) > lastEpoch.orElse(-1);
    }

    public boolean awaitsLogEndOf(int broker) {
        return leader.isEmpty() && lastKnownEligible.contains(broker) && !logEnds.containsKey(broker);
    }

    // The sets are sorted because the order of Set.copyOf differs between runs, and a simulation must replay.
    private static Set<Integer> sorted(Set<Integer> brokers) {
        return brokers.isEmpty() ? Set.of() : Collections.unmodifiableSet(new TreeSet<>(brokers));
    }
}
