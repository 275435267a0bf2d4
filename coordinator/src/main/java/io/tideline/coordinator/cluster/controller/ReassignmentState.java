package io.tideline.coordinator.cluster.controller;

import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Reassignment;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.IntPredicate;

/**
 * The rules for a partition's replica set and its reassignment, applied to a working copy of that part of its state.
 */
final class ReassignmentState {
    private final Set<Integer> released;
    private List<Integer> replicas;
    private Optional<Reassignment> reassignment;

    ReassignmentState(PartitionState state) {
        this.replicas = state.replicas();
        this.reassignment = state.reassignment();
        this.released = new TreeSet<>(state.released());
    }

    List<Integer> replicas() {
        return replicas;
    }

    Optional<Reassignment> reassignment() {
        return reassignment;
    }

    Set<Integer> released() {
        return released;
    }

    /** Caps {@code min.insync.replicas}. Adding replicas do not count, or going from 1 to 3 would stop writes. */
    int minInSync(int configured) {
        return Math.min(
                configured,
                reassignment.map(Reassignment::from).orElse(replicas).size());
    }

    /**
     * @param isCandidate whether a replica may hold committed records, and so stays though its move is abandoned
     */
    void begin(Reassignment next, IntPredicate isCandidate) {
        Set<Integer> holders = new LinkedHashSet<>(next.from());
        holders.addAll(next.to());
        replicas.stream().filter(isCandidate::test).forEach(holders::add);
        reassignment = Optional.of(next);
        setReplicas(List.copyOf(holders));
    }

    /**
     * Completes the reassignment once every new replica is in sync, and removing the old ones leaves no fewer in sync
     * than the partition would have had without it, as far as the target allows.
     *
     * @return whether the reassignment completed
     */
    boolean completeIfReady(Set<Integer> isr, int configuredMinInSync) {
        if (reassignment.isEmpty()) {
            return false;
        }
        Reassignment current = reassignment.get();
        long inSyncBefore = current.from().stream().filter(isr::contains).count();
        long inSyncAfter = current.to().stream().filter(isr::contains).count();
        long needed = Math.min(current.to().size(), Math.max(configuredMinInSync, inSyncBefore));
        boolean onlyReorders =
                current.to().containsAll(replicas) && current.from().containsAll(replicas);
        boolean caughtUp = current.to().stream().filter(current::adds).allMatch(isr::contains);
        if (!onlyReorders && !(caughtUp && inSyncAfter >= needed)) {
            return false;
        }
        reassignment = Optional.empty();
        setReplicas(current.to());
        return true;
    }

    void onLogDestroyed(int broker) {
        released.remove(broker);
    }

    private void setReplicas(List<Integer> holders) {
        replicas.stream().filter(broker -> !holders.contains(broker)).forEach(released::add);
        replicas = holders;
    }
}
