package io.tideline.chaos.history;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.TreeMap;

/** The faults of a run, and its changes of leader and ISR. */
public final class Timeline {
    /**
     * A fault that was injected.
     *
     * @param brokers the brokers that it hit, or none for a fault of ZooKeeper
     */
    public record Strike(String kind, String description, List<Integer> brokers, long startMs, long endMs) {}

    /** A partition's leader and ISR, from {@code sinceMs} until its next state. */
    public record PartitionState(long sinceMs, OptionalInt leader, int leaderEpoch, List<Integer> isr) {}

    private final List<Strike> strikes = new ArrayList<>();
    private final Map<String, List<PartitionState>> states = new TreeMap<>();

    public synchronized void add(Strike strike) {
        strikes.add(strike);
    }

    /** Ignores a state that is unchanged, or that comes from a broker which has missed an election. */
    public synchronized void add(String partition, PartitionState state) {
        List<PartitionState> known = states.computeIfAbsent(partition, name -> new ArrayList<>());
        if (known.isEmpty() || supersedes(state, known.get(known.size() - 1))) {
            known.add(state);
        }
    }

    public synchronized List<Strike> strikes() {
        return strikes.stream()
                .sorted(Comparator.comparingLong(Strike::startMs))
                .toList();
    }

    public synchronized List<PartitionState> statesOf(String partition) {
        return List.copyOf(states.getOrDefault(partition, List.of()));
    }

    public synchronized OptionalInt leaderOf(String partition) {
        List<PartitionState> known = states.getOrDefault(partition, List.of());
        return known.isEmpty()
                ? OptionalInt.empty()
                : known.get(known.size() - 1).leader();
    }

    private static boolean supersedes(PartitionState next, PartitionState last) {
        return next.leaderEpoch() > last.leaderEpoch()
                || (next.leaderEpoch() == last.leaderEpoch()
                        && !(next.isr().equals(last.isr()) && next.leader().equals(last.leader())));
    }
}
