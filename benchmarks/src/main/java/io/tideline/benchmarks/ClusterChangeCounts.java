package io.tideline.benchmarks;

import io.tideline.coordinator.cluster.image.MetadataCache;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.ZooKeeperSecurity;
import io.tideline.coordinator.cluster.store.ZooKeeperStore;
import io.tideline.model.Address;
import io.tideline.replication.state.PartitionState;
import io.tideline.testkit.console.CommandFailure;
import java.time.Duration;
import java.util.List;

/**
 * The numbers of changes in a Tideline cluster, counted from the epochs and versions in ZooKeeper. Unlike polling, that
 * cannot miss a change that was undone at once.
 *
 * @param partitionWrites every change of leader or ISR, and every proposal that was refused
 */
record ClusterChangeCounts(long elections, long partitionWrites, long controllerChanges, long registrations) {
    static final ClusterChangeCounts NO_CHANGE = new ClusterChangeCounts(0, 0, 0, 0);

    /** Counts the changes since the cluster was created. */
    static ClusterChangeCounts of(Address zooKeeper) {
        var store = new ZooKeeperStore(zooKeeper.toString(), Duration.ofSeconds(10), ZooKeeperSecurity.NONE);
        try {
            var cache = new MetadataCache(store, () -> {});
            cache.connect();
            return of(cache.refresh().orElseThrow());
        } catch (StoreException e) {
            throw new CommandFailure("Cannot count elections: " + e.getMessage(), e);
        } finally {
            store.close();
        }
    }

    private static ClusterChangeCounts of(MetadataImage view) {
        List<PartitionState> partitions = view.topics().values().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
        return new ClusterChangeCounts(
                partitions.stream().mapToLong(PartitionState::leaderEpoch).sum(),
                partitions.stream().mapToLong(PartitionState::version).sum(),
                view.controllerNode().epoch(),
                view.lastBrokerEpoch().value());
    }

    ClusterChangeCounts since(ClusterChangeCounts earlier) {
        return new ClusterChangeCounts(
                elections - earlier.elections,
                partitionWrites - earlier.partitionWrites,
                controllerChanges - earlier.controllerChanges,
                registrations - earlier.registrations);
    }

    long isrChanges() {
        return partitionWrites - elections;
    }

    @Override
    public String toString() {
        return "%d elections, %d ISR changes, %d changes of controller, %d new registrations"
                .formatted(elections, isrChanges(), controllerChanges, registrations);
    }
}
