package io.tideline.coordinator.cluster.controller;

import com.google.common.collect.Maps;
import io.tideline.replication.state.DataLoss;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.Move;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Proposal;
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
final class Leadership {
    private final PartitionState before;
    private final BrokerStandings standings;
    private final int configuredMinInSync;
    private final Residence residence;
    private final Set<Integer> isr;
    private final Set<Integer> electable;
    private final Set<Integer> doubtful;
    private final Map<Integer, LogEnd> logEnds;
    private final Map<Integer, Set<String>> awaitedDirectories;
    private Optional<DataLoss> unclearedLoss;
    private OptionalInt leader;
    private boolean newEpoch;
    private boolean electedUncleanly;

    Leadership(PartitionState before, BrokerStandings standings, int configuredMinInSync) {
        this.before = before;
        this.standings = standings;
        this.configuredMinInSync = configuredMinInSync;
        this.residence = new Residence(before);
        this.isr = new TreeSet<>(before.isr());
        this.electable = new TreeSet<>(before.electable());
        this.doubtful = new TreeSet<>(before.doubtful());
        this.logEnds = new TreeMap<>(before.logEnds());
        this.awaitedDirectories = new TreeMap<>(before.awaitedDirectories());
        this.unclearedLoss = before.unclearedLoss();
        this.leader = before.leader();
    }

    /** Whether the partition needs no change. This quick test spares the healthy majority a working copy. */
    static boolean isSettled(PartitionState state, BrokerStandings standings, int minInSync) {
        return state.leader().isPresent()
                && state.move().isEmpty()
                && state.minInSync() == Math.min(minInSync, state.replicas().size())
                && state.replicas().stream().allMatch(broker -> standings.of(broker) == Standing.UP);
    }

    static boolean canReturnToPreferred(PartitionState state, BrokerStandings standings) {
        int preferred = state.replicas().get(0);
        return !state.isLedBy(preferred) && state.isr().contains(preferred) && standings.of(preferred) == Standing.UP;
    }

    /**
     * Applies what a broker asks for in an AlterPartition request, as far as it is allowed.
     *
     * @param mayJoin whether a broker epoch is the current one of a broker that is up
     */
    void apply(int proposer, Proposal.Change change, Predicate<Map.Entry<Integer, Long>> mayJoin) {
        if (change instanceof Proposal.ChangeIsr isrChange && before.isLedBy(proposer)) {
            isrChange.joining().entrySet().stream()
                    .filter(joining -> before.replicas().contains(joining.getKey()) && mayJoin.test(joining))
                    .forEach(joining -> addToIsr(joining.getKey()));
            isrChange.leaving().stream().filter(broker -> broker != proposer).forEach(this::removeFromIsr);
            if (isrChange.leaving().contains(proposer)
                    && firstUp(broker -> broker != proposer && isr.contains(broker))
                            .isPresent()) {
                removeFromIsr(proposer);
            }
        } else if (change instanceof Proposal.ReportLogEnd report && doubtful.contains(proposer)) {
            if (leader.isEmpty()) {
                logEnds.put(proposer, report.logEnd());
            } else if (report.logEnd().equals(LogEnd.NO_LOG)) {
                doubtful.remove(proposer);
            }
        } else if (change instanceof Proposal.Forfeit) {
            moveToLastKnownElr(proposer);
            // The replica's log may now shrink within one broker epoch. A new leader epoch discards its known offsets.
            newEpoch = true;
        } else if (change instanceof Proposal.LogDestroyed) {
            residence.onLogDestroyed(proposer);
        }
    }

    void begin(Move move) {
        residence.begin(
                move, broker -> isr.contains(broker) || electable.contains(broker) || doubtful.contains(broker));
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
                .filter(broker -> standings.of(broker).isUp() && mayHaveLog(broker))
                .max(Comparator.comparing(broker -> Objects.requireNonNull(logEnds.get(broker))))
                .or(() -> firstUp(broker -> doubtful.contains(broker) && mayHaveLog(broker)))
                .or(() -> firstUp(broker -> before.restingReplicas().contains(broker) && mayHaveLog(broker)))
                .or(() -> firstUp(broker -> !before.released().contains(broker) && mayHaveLog(broker)))
                .or(() -> firstUp(broker -> LogEnd.NO_LOG.equals(logEnds.get(broker))))
                .or(() -> firstUp(broker -> !before.released().contains(broker)));
        if (leader.isPresent() || chosen.isEmpty()) {
            return false;
        }
        // The other replicas hold a history that is being given up, so none may lead again before it has caught up.
        isr.clear();
        electable.clear();
        doubtful.clear();
        leadUncleanly(chosen.get(), mayHaveLog(chosen.get()) ? DataLoss.POSSIBLE : DataLoss.CERTAIN);
        return true;
    }

    /**
     * Drops unavailable brokers from the ISR, elects a leader if needed, and completes a reassignment that is ready.
     */
    void settle() {
        for (int broker : before.replicas()) {
            switch (standings.of(broker)) {
                case UP, DRAINED -> {}
                case DOWN -> {
                    removeFromIsr(broker);
                    // After a restart the broker may have the log that it reported as missing or offline.
                    logEnds.computeIfPresent(broker, (id, end) -> end.isReal() ? end : null);
                }
                case UNCLEAN -> {
                    moveToLastKnownElr(broker);
                    standings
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
                    .or(() -> firstUp(electable::contains))
                    .ifPresentOrElse(this::lead, this::electLongest);
        }
        finishMove();
        if (leader.isPresent() && standings.of(leader.getAsInt()) == Standing.DRAINED) {
            firstUp(isr::contains)
                    .filter(broker -> standings.of(broker) == Standing.UP)
                    .ifPresent(this::lead);
        }
    }

    /** The resulting partition state, which still has the old znode version. */
    PartitionState result() {
        int minInSync = residence.minInSync(configuredMinInSync);
        // With enough in sync the high watermark advances, so replicas outside the ISR stop being eligible.
        boolean commits = isr.size() >= minInSync;
        // A leader's followers are fixed for a leader epoch, so a new replica set needs a new epoch.
        boolean sameReplicas = Set.copyOf(residence.replicas()).equals(Set.copyOf(before.replicas()));
        int leaderEpoch = before.leaderEpoch() + (newEpoch || !sameReplicas ? 1 : 0);
        return new PartitionState(
                before.version(),
                residence.replicas(),
                leader,
                leaderEpoch,
                isr,
                commits ? Set.of() : electable,
                commits ? Set.of() : doubtful,
                leader.isPresent() ? Map.of() : logEnds,
                commits ? Map.of() : Maps.filterKeys(awaitedDirectories, doubtful::contains),
                minInSync,
                electedUncleanly ? OptionalInt.of(leaderEpoch) : before.uncleanEpoch(),
                unclearedLoss,
                residence.move(),
                residence.released());
    }

    /** Completes a reassignment that is ready. All of the ISR is up by now, except a stopping leader that is alone. */
    private void finishMove() {
        if (residence.completeIfReady(isr, configuredMinInSync)) {
            isr.retainAll(residence.replicas());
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

        if (electable.isEmpty()
                && logEnds.keySet().containsAll(doubtful)
                && !logEnds.containsValue(LogEnd.OFFLINE)
                && before.canSpare(lost, doubtful.size())) {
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
        if (standings.level().isAtLeast(FeatureLevel.V2) && !unclearedLoss.equals(Optional.of(DataLoss.CERTAIN))) {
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
        electable.remove(broker);
        doubtful.remove(broker);
    }

    /** Moves a replica whose log is intact from the ISR to the ELR. */
    private void removeFromIsr(int broker) {
        if (isr.remove(broker)) {
            electable.add(broker);
        }
        if (isLeader(broker)) {
            leader = OptionalInt.empty();
            newEpoch = true;
        }
    }

    private void moveToLastKnownElr(int broker) {
        removeFromIsr(broker);
        if (electable.remove(broker)) {
            doubtful.add(broker);
        }
        logEnds.remove(broker);
    }

    private boolean isLeader(int broker) {
        return leader.equals(OptionalInt.of(broker));
    }

    /** The first matching replica that is up, in assignment order, but with drained brokers last. */
    private Optional<Integer> firstUp(Predicate<Integer> eligible) {
        return residence.replicas().stream()
                .filter(broker -> eligible.test(broker) && standings.of(broker).isUp())
                .min(Comparator.comparing(standings::of));
    }
}
