package io.tideline.sim;

import io.tideline.log.Log;
import io.tideline.replication.manager.Replica;
import io.tideline.replication.state.PartitionState;
import java.io.UncheckedIOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Map;
import java.util.OptionalInt;

/**
 * The checker of each running replica of a partition against its {@link History}. A replica must hold all below its own
 * high watermark, and one that may be elected all that is committed. So a loss shows when it becomes possible, without
 * waiting for the election that would make it real. Each record is read once in each run of a broker.
 */
final class ReplicaChecker {
    /** One replica in one run of its broker, and how much of it has been checked. */
    private static final class Watched {
        final SimProcess process;
        final Replica replica;
        final Log log;
        PartitionState checkedState;
        long checkedOffset;
        long lastOwed;
        UncheckedIOException unreadable;

        Watched(SimProcess process, Replica replica, Log log) {
            this.process = process;
            this.replica = replica;
            this.log = log;
        }
    }

    private final SimPartition partition;
    private final SimCluster cluster;
    private final History history;
    private final Map<Integer, OptionalInt> leaderOfEpoch = new HashMap<>();
    // By broker id.
    private final Watched[] watched;
    private final boolean[] mayBeElected;
    private SimBroker[] holders = {};
    private long storedChanges = -1;

    ReplicaChecker(SimPartition partition, History history) {
        this.partition = partition;
        this.cluster = partition.cluster();
        this.history = history;
        this.watched = new Watched[cluster.brokers().size() + 1];
        this.mayBeElected = new boolean[watched.length];
    }

    void check() {
        if (storedChanges != cluster.zooKeeper().changes()) {
            storedChanges = cluster.zooKeeper().changes();
            onStored(partition.state());
        }
        for (SimBroker broker : holders) {
            Watched copy = watched[broker.id()];
            if (copy == null || copy.process != broker.process()) {
                copy = find(broker);
                watched[broker.id()] = copy;
            }
            if (copy != null) {
                checkReplica(broker, copy);
            }
        }
    }

    /** Reads every replica again from its start, to find what has changed behind the checks. */
    void checkAfresh() {
        Arrays.fill(watched, null);
        check();
        for (SimBroker broker : holders) {
            if (watched[broker.id()].unreadable != null) {
                throw watched[broker.id()].unreadable;
            }
        }
    }

    private void onStored(PartitionState state) {
        checkOneLeader(state);
        holders = state.replicas().stream()
                .filter(id -> !state.released().contains(id))
                .map(cluster::broker)
                .toArray(SimBroker[]::new);
        for (int id = 1; id < watched.length; id++) {
            mayBeElected[id] = state.vouchesFor(id);
            if (!state.replicas().contains(id) || state.released().contains(id)) {
                watched[id] = null;
            }
        }
    }

    private Watched find(SimBroker broker) {
        if (!broker.isRunning()
                || broker.process().logs().find(partition.name()).isEmpty()) {
            return null;
        }
        return partition
                .replicaOn(broker)
                .map(replica -> new Watched(
                        broker.process(), replica, partition.logOn(broker).orElseThrow()))
                .orElse(null);
    }

    @SuppressWarnings("ReferenceEquality") // A state is immutable, and this runs after every task.
    private void checkReplica(SimBroker broker, Watched copy) {
        if (copy.checkedState != copy.replica.state()) {
            copy.checkedState = copy.replica.state();
            checkOneLeader(copy.checkedState);
        }
        Log log = copy.log;
        history.noteStart(log.startOffset());
        long owed = Math.max(log.highWatermark(), mayBeElected[broker.id()] ? history.endOffset() : 0);
        if (log.endOffset() < owed) {
            throw history.lost(
                    owed - 1, "%s may be elected, and its log ends at %d".formatted(broker, log.endOffset()));
        }
        if (mayBeElected[broker.id()] && log.writtenOffset() < history.endOffset()) {
            throw history.lost(
                    history.endOffset() - 1,
                    "%s may be elected, and its files end at %d".formatted(broker, log.writtenOffset()));
        }
        // Reading the write backlog would write it, outside the broker's threads. It is checked once it is written.
        owed = Math.min(owed, log.writtenOffset());
        copy.checkedOffset = Math.min(copy.checkedOffset, log.endOffset());
        boolean owesMore = owed != copy.lastOwed && owed > copy.checkedOffset;
        copy.lastOwed = owed;
        // Reading a corrupt batch would report it, and the broker must find it by itself.
        if (owesMore && !broker.hasDamageIn(partition.name())) {
            history.onStart(log.startOffset(), broker);
            long from = Math.max(copy.checkedOffset, log.startOffset());
            try {
                history.onGap(history.onRead(from, SimPartition.read(log, from, owed), broker), owed, broker);
            } catch (UncheckedIOException offline) {
                // Its next run is read from the start.
                copy.unreadable = offline;
            }
            copy.checkedOffset = owed;
        }
    }

    private void checkOneLeader(PartitionState state) {
        OptionalInt known = leaderOfEpoch.putIfAbsent(state.leaderEpoch(), state.leader());
        if (known != null && !known.equals(state.leader())) {
            throw Invariant.ONE_LEADER.broken("%s had %s in the epoch of %s".formatted(partition.name(), known, state));
        }
    }
}
