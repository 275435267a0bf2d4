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

/** The rules for who leads a partition and who may, applied to a working copy of its state. */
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

    /** A quick test that spares the healthy majority of partitions a working copy. */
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

    /** @param mayJoin whether a broker epoch is the current one of a broker that is up */
    void apply(int proposer, Proposal.Change change, Predicate<Map.Entry<Integer, Long>> mayJoin) {
        if (change instanceof Proposal.ChangeIsr isrChange && before.isLedBy(proposer)) {
            isrChange.joining().entrySet().stream()
                    .filter(joining -> before.replicas().contains(joining.getKey()) && mayJoin.test(joining))
                    .forEach(joining -> admit(joining.getKey()));
            isrChange.leaving().stream().filter(broker -> broker != proposer).forEach(this::drop);
            if (isrChange.leaving().contains(proposer)
                    && firstUp(broker -> broker != proposer && isr.contains(broker))
                            .isPresent()) {
                drop(proposer);
            }
        } else if (change instanceof Proposal.ReportLogEnd report && doubtful.contains(proposer)) {
            if (leader.isEmpty()) {
                logEnds.put(proposer, report.logEnd());
            } else if (report.logEnd().equals(LogEnd.NO_LOG)) {
                doubtful.remove(proposer);
            }
        } else if (change instanceof Proposal.Forfeit) {
            distrust(proposer);
            // Its log may now shrink within one registration. A new epoch makes the leader forget what it reported.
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
     * On an operator's word, gives a partition that has no leader to a replica that may lack committed records: the
     * longest of those that have reported, else the likeliest. One that a move is adding may be empty, and one that has
     * reported no log is.
     *
     * @return false if there is no need, or nobody to elect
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
        // The others hold a history that is being given up, so none of them may lead again before it has caught up.
        isr.clear();
        electable.clear();
        doubtful.clear();
        leadUncleanly(chosen.get(), mayHaveLog(chosen.get()) ? DataLoss.POSSIBLE : DataLoss.CERTAIN);
        return true;
    }

    /** Takes out the brokers that are not up, elects a leader if that leaves none, and ends a move that is ready. */
    void settle() {
        for (int broker : before.replicas()) {
            switch (standings.of(broker)) {
                case UP, DRAINED -> {}
                case DOWN -> {
                    drop(broker);
                    // Its next run may have the log that this one lacked.
                    logEnds.computeIfPresent(broker, (id, end) -> end.isReal() ? end : null);
                }
                case UNCLEAN -> {
                    distrust(broker);
                    standings
                            .formerDirectoriesOf(broker)
                            .ifPresent(former -> awaitedDirectories.putIfAbsent(broker, former));
                }
                case STOPPING -> {
                    if (!isLeader(broker) || firstUp(isr::contains).isPresent()) {
                        drop(broker);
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

    /** The state as it now stands, still with the old version. */
    PartitionState result() {
        int minInSync = residence.minInSync(configuredMinInSync);
        // This write lets the high watermark move, and those outside the ISR will be left behind.
        boolean commits = isr.size() >= minInSync;
        // A leader knows the same followers for the whole of its epoch.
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

    /** Whoever is left in the ISR is up by now, unless it is a stopping leader that nobody could relieve. */
    private void finishMove() {
        if (residence.arriveIfReady(isr, configuredMinInSync)) {
            isr.retainAll(residence.replicas());
            if (leader.isPresent() && !isr.contains(leader.getAsInt())) {
                lead(firstUp(isr::contains).orElseThrow());
            }
        }
    }

    /**
     * Every candidate stopped uncleanly. There are at least {@code minInSync} of them, so unless that many lost data,
     * the longest log is complete. It takes every report to know which that is. A log that is offline is waited for, as
     * a broker that is down is. If too many have no log, the partition waits for their disks, or for an operator.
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
        admit(broker);
        leader = OptionalInt.of(broker);
        newEpoch = true;
    }

    private void admit(int broker) {
        isr.add(broker);
        electable.remove(broker);
        doubtful.remove(broker);
    }

    /** Out of the ISR, with its log intact. */
    private void drop(int broker) {
        if (isr.remove(broker)) {
            electable.add(broker);
        }
        if (isLeader(broker)) {
            leader = OptionalInt.empty();
            newEpoch = true;
        }
    }

    private void distrust(int broker) {
        drop(broker);
        if (electable.remove(broker)) {
            doubtful.add(broker);
        }
        logEnds.remove(broker);
    }

    private boolean isLeader(int broker) {
        return leader.equals(OptionalInt.of(broker));
    }

    /** In the order of the replicas, but a drained one last. */
    private Optional<Integer> firstUp(Predicate<Integer> eligible) {
        return residence.replicas().stream()
                .filter(broker -> eligible.test(broker) && standings.of(broker).isUp())
                .min(Comparator.comparing(standings::of));
    }
}
