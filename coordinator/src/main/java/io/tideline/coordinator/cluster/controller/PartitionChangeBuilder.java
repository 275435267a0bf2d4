package io.tideline.coordinator.cluster.controller;

import com.google.common.collect.Maps;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.DataLoss;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Reassignment;
import io.tideline.replication.state.StateProposal;
import java.util.Collections;
import java.util.Comparator;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Predicate;

/**
 * The rules for a partition's leader election and ISR changes, applied to a working copy of its state, like Kafka's
 * {@code PartitionChangeBuilder}. As in KIP-966, a replica that leaves the ISR while the high watermark cannot advance
 * is an eligible leader replica (ELR). After an unclean shutdown it moves on to the last known ELR.
 */
final class PartitionChangeBuilder {
    private final PartitionState before;
    private final BrokerAvailabilities availabilities;
    private final int configuredMinInSync;
    private final ReassignmentState reassignmentState;
    private final Set<Integer> isr;
    private final Set<Integer> eligibleReplicas;
    private final Set<Integer> lastKnownEligible;
    private final Map<Integer, LogEnd> logEnds;
    private final Map<Integer, Set<String>> awaitedDirectories;
    private Optional<DataLoss> unclearedLoss;
    private OptionalInt leader;
    private CopyState copy;
    private boolean newEpoch;
    private int minEpoch;
    private boolean electedUncleanly;

    PartitionChangeBuilder(PartitionState before, BrokerAvailabilities availabilities, int configuredMinInSync) {
        this.before = before;
        this.availabilities = availabilities;
        this.configuredMinInSync = configuredMinInSync;
        this.reassignmentState = new ReassignmentState(before);
        this.isr = new TreeSet<>(before.isr());
        this.eligibleReplicas = new TreeSet<>(before.eligible());
        this.lastKnownEligible = new TreeSet<>(before.lastKnownEligible());
        this.logEnds = new TreeMap<>(before.logEnds());
        this.awaitedDirectories = new TreeMap<>(before.awaitedDirectories());
        this.unclearedLoss = before.unclearedLoss();
        this.leader = before.leader();
        this.copy = before.copy();
    }

    /** Whether the partition needs no change. This quick test spares the healthy majority a working copy. */
    static boolean isSettled(PartitionState state, BrokerAvailabilities availabilities, int minInSync) {
        return state.leader().isPresent()
                && state.reassignment().isEmpty()
                && state.minInSync() == Math.min(minInSync, state.replicas().size())
                && state.replicas().stream().allMatch(broker -> availabilities.of(broker) == BrokerAvailability.UP);
    }

    static boolean canReturnToPreferred(PartitionState state, BrokerAvailabilities availabilities) {
        int preferred = state.replicas().get(0);
        return !state.isLedBy(preferred)
                && state.isr().contains(preferred)
                && availabilities.of(preferred) == BrokerAvailability.UP;
    }

    /**
     * Applies what a broker asks for in an AlterPartition request, as far as it is allowed.
     *
     * @param mayJoin whether a broker epoch is the current one of a broker that is up
     */
    void apply(int proposer, StateProposal.Change change, Predicate<Map.Entry<Integer, Long>> mayJoin) {
        if (change instanceof StateProposal.AlterIsr isrChange && before.isLedBy(proposer)) {
            isrChange.joining().entrySet().stream()
                    .filter(joining -> before.replicas().contains(joining.getKey()) && mayJoin.test(joining))
                    .forEach(joining -> addToIsr(joining.getKey()));
            isrChange.leaving().stream().filter(broker -> broker != proposer).forEach(this::removeFromIsr);
            if (isrChange.leaving().contains(proposer)
                    && firstUp(broker -> broker != proposer && isr.contains(broker))
                            .isPresent()) {
                removeFromIsr(proposer);
            }
        } else if (change instanceof StateProposal.ReportLogEnd report && lastKnownEligible.contains(proposer)) {
            if (leader.isEmpty()) {
                logEnds.put(proposer, report.logEnd());
            } else if (report.logEnd().equals(LogEnd.NO_LOG)) {
                lastKnownEligible.remove(proposer);
            }
        } else if (change instanceof StateProposal.ResignReplica) {
            moveToLastKnownElr(proposer);
            // The replica's log may now shrink within one broker epoch. A new leader epoch discards its known offsets.
            newEpoch = true;
        } else if (change instanceof StateProposal.LogDestroyed) {
            reassignmentState.onLogDestroyed(proposer);
        } else if (change instanceof StateProposal.RaiseEpoch raise && before.isLedBy(proposer)) {
            newEpoch = true;
            minEpoch = raise.atLeast();
        } else if (change instanceof StateProposal.AlterCopy alter && before.isLedBy(proposer)) {
            // A log cannot restart under a role, so every replica takes a new one.
            newEpoch |= alter.copy().restartOffset() != copy.restartOffset();
            copy = alter.copy();
        }
    }

    void begin(Reassignment reassignment) {
        reassignmentState.begin(
                reassignment,
                broker -> isr.contains(broker)
                        || eligibleReplicas.contains(broker)
                        || lastKnownEligible.contains(broker));
    }

    void clearLoss() {
        unclearedLoss = Optional.empty();
    }

    void returnToPreferred() {
        lead(before.replicas().get(0));
    }

    /**
     * Runs an unclean leader election that an operator asked for. A partition with no leader gets a replica that may
     * lack committed records: the one that reported the longest log, or else the likeliest to have them. A replica that
     * a reassignment is adding may be empty, and one that has reported no log is, so those come last.
     *
     * @return false if the partition has a leader, or there is no replica to elect
     */
    boolean electUncleanly() {
        Optional<Integer> chosen = logEnds.keySet().stream()
                .filter(broker -> availabilities.of(broker).isUp() && mayHaveLog(broker))
                .max(Comparator.comparing(broker -> Objects.requireNonNull(logEnds.get(broker))))
                .or(() -> firstUp(broker -> lastKnownEligible.contains(broker) && mayHaveLog(broker)))
                .or(() -> firstUp(broker -> before.restingReplicas().contains(broker) && mayHaveLog(broker)))
                .or(() -> firstUp(broker -> !before.released().contains(broker) && mayHaveLog(broker)))
                .or(() -> firstUp(broker -> LogEnd.NO_LOG.equals(logEnds.get(broker))))
                .or(() -> firstUp(broker -> !before.released().contains(broker)));
        if (leader.isPresent() || chosen.isEmpty()) {
            return false;
        }
        // The other replicas hold a history that is being given up, so none may lead again before it has caught up.
        isr.clear();
        eligibleReplicas.clear();
        lastKnownEligible.clear();
        leadUncleanly(chosen.get(), mayHaveLog(chosen.get()) ? DataLoss.POSSIBLE : DataLoss.CERTAIN);
        return true;
    }

    /**
     * Drops unavailable brokers from the ISR, elects a leader if needed, and completes a reassignment that is ready.
     */
    void settle() {
        for (int broker : before.replicas()) {
            switch (availabilities.of(broker)) {
                case UP, DRAINED -> {}
                case DOWN -> {
                    removeFromIsr(broker);
                    // After a restart the broker may have the log that it reported as missing or offline.
                    logEnds.computeIfPresent(broker, (id, end) -> end.isReal() ? end : null);
                }
                case UNCLEAN -> {
                    moveToLastKnownElr(broker);
                    availabilities
                            .formerDirectoriesOf(broker)
                            .ifPresent(former -> awaitedDirectories.putIfAbsent(broker, former));
                }
                case STOPPING -> {
                    if (!isLeader(broker) || firstUp(isr::contains).isPresent()) {
                        removeFromIsr(broker);
                    }
                }
            }
        }
        if (leader.isEmpty()) {
            firstUp(isr::contains)
                    .or(() -> firstUp(eligibleReplicas::contains))
                    .ifPresentOrElse(this::lead, this::electLongest);
        }
        finishMove();
        if (leader.isPresent() && availabilities.of(leader.getAsInt()) == BrokerAvailability.DRAINED) {
            firstUp(isr::contains)
                    .filter(broker -> availabilities.of(broker) == BrokerAvailability.UP)
                    .ifPresent(this::lead);
        }
    }

    /** The resulting partition state, which still has the old znode version. */
    PartitionState result() {
        int minInSync = reassignmentState.minInSync(configuredMinInSync);
        // With enough in sync the high watermark advances, so replicas outside the ISR stop being eligible.
        boolean commits = isr.size() >= minInSync;
        // A leader's followers are fixed for a leader epoch, so a new replica set needs a new epoch.
        boolean sameReplicas = Set.copyOf(reassignmentState.replicas()).equals(Set.copyOf(before.replicas()));
        int leaderEpoch = Math.max(minEpoch, before.leaderEpoch() + (newEpoch || !sameReplicas ? 1 : 0));
        return new PartitionState(
                before.version(),
                reassignmentState.replicas(),
                leader,
                leaderEpoch,
                isr,
                commits ? Set.of() : eligibleReplicas,
                commits ? Set.of() : lastKnownEligible,
                leader.isPresent() ? Map.of() : logEnds,
                commits ? Map.of() : Maps.filterKeys(awaitedDirectories, lastKnownEligible::contains),
                minInSync,
                electedUncleanly ? OptionalInt.of(leaderEpoch) : before.uncleanEpoch(),
                unclearedLoss,
                reassignmentState.reassignment(),
                reassignmentState.released(),
                // The new leader may lack what the copy had at that time.
                electedUncleanly ? copy.completeAt(0) : copy);
    }

    /** Completes a reassignment that is ready. All of the ISR is up by now, except a stopping leader that is alone. */
    private void finishMove() {
        if (reassignmentState.completeIfReady(isr, configuredMinInSync)) {
            isr.retainAll(reassignmentState.replicas());
            if (leader.isPresent() && !isr.contains(leader.getAsInt())) {
                lead(firstUp(isr::contains).orElseThrow());
            }
        }
    }

    /**
     * Elects the longest log when every candidate shut down uncleanly (KIP-966's unclean recovery). There are at least
     * {@code minInSync} candidates, so unless that many lost data, the longest log is complete. It takes every report
     * to know which that is, so an offline log is waited for, like a broker that is down. If too many have no log, the
     * partition waits for their disks, or for an operator.
     */
    private void electLongest() {
        long lost = logEnds.values().stream().filter(LogEnd.NO_LOG::equals).count();

        if (eligibleReplicas.isEmpty()
                && logEnds.keySet().containsAll(lastKnownEligible)
                && !logEnds.containsValue(LogEnd.OFFLINE)
                && before.canSpare(lost, lastKnownEligible.size())) {
            LogEnd longest = Collections.max(logEnds.values());
            firstUp(broker -> longest.equals(logEnds.get(broker)))
                    .ifPresent(broker -> leadUncleanly(broker, DataLoss.POSSIBLE));
        }
    }

    private boolean mayHaveLog(int broker) {
        LogEnd reported = logEnds.get(broker);
        return reported == null || reported.isReal();
    }

    private void leadUncleanly(int broker, DataLoss loss) {
        lead(broker);
        electedUncleanly = true;
        if (availabilities.level().isAtLeast(FeatureLevel.V2) && !unclearedLoss.equals(Optional.of(DataLoss.CERTAIN))) {
            unclearedLoss = Optional.of(loss);
        }
    }

    private void lead(int broker) {
        addToIsr(broker);
        leader = OptionalInt.of(broker);
        newEpoch = true;
    }

    private void addToIsr(int broker) {
        isr.add(broker);
        eligibleReplicas.remove(broker);
        lastKnownEligible.remove(broker);
    }

    /** Moves a replica whose log is intact from the ISR to the ELR. */
    private void removeFromIsr(int broker) {
        if (isr.remove(broker)) {
            eligibleReplicas.add(broker);
        }
        if (isLeader(broker)) {
            leader = OptionalInt.empty();
            newEpoch = true;
        }
    }

    private void moveToLastKnownElr(int broker) {
        removeFromIsr(broker);
        if (eligibleReplicas.remove(broker)) {
            lastKnownEligible.add(broker);
        }
        logEnds.remove(broker);
    }

    private boolean isLeader(int broker) {
        return leader.equals(OptionalInt.of(broker));
    }

    /** The first matching replica that is up, in assignment order, but with drained brokers last. */
    private Optional<Integer> firstUp(Predicate<Integer> eligible) {
        return reassignmentState.replicas().stream()
                .filter(broker ->
                        eligible.test(broker) && availabilities.of(broker).isUp())
                .min(Comparator.comparing(availabilities::of));
    }
}
