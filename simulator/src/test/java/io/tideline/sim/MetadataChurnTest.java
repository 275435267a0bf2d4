package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.MetadataCache;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicDeletionMarker;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.TopicId;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class MetadataChurnTest {
    private static final String BUSY_NODE = "/busy";

    @Test
    void brokerWhoseEveryReadMeetsAChangeStillTakesOverFromADeadPeer() {
        SimCluster cluster = SimCluster.withBrokers(3);
        SimBroker busy = cluster.broker(2);
        SimBroker dead = cluster.broker(3);
        SimPartition orders = cluster.createPartition("orders", Map.of(), dead, busy, cluster.broker(1));
        busy.process()
                .zooKeeper()
                .duringReads(
                        () -> cluster.zooKeeper().write(new StoreWrite.Update(BUSY_NODE, "", StoreWrite.ANY_VERSION)));
        cluster.zooKeeper().write(StoreWrite.Create.persistent(BUSY_NODE, ""));
        cluster.runFor(10);

        dead.kill();

        assertThat(cluster.runFor(500, () -> orders.isLedBy(busy))).isTrue();
    }

    /** Tombstones come and go, some again and again and others once. */
    @Test
    void everyRefreshUnderEndlessChangesShowsWhatTheStoreHeldAtOneMomentOfIt() throws StoreException {
        SimCluster cluster = SimCluster.withBrokers(1);
        SimZooKeeper.Client client = cluster.zooKeeper().newClient();
        var cache = new MetadataCache(client, () -> {});
        cache.connect();
        var random = new Random(1);
        Set<TopicDeletionMarker> stored = new HashSet<>();
        List<Set<TopicDeletionMarker>> moments = new ArrayList<>();
        client.duringReads(() -> {
            for (int id : List.of(1 + random.nextInt(20), 1 + random.nextInt(20), 100 + random.nextInt(5_000))) {
                var deletionMarker = new TopicDeletionMarker(new TopicId(1, id), 9);
                String path = ZnodePaths.deletionMarkerPath(deletionMarker);
                if (stored.add(deletionMarker)) {
                    cluster.zooKeeper().write(StoreWrite.Create.persistent(path, ""));
                } else {
                    stored.remove(deletionMarker);
                    cluster.zooKeeper().write(new StoreWrite.Delete(path, 0));
                }
            }
            moments.add(Set.copyOf(stored));
        });

        for (int i = 0; i < 30; i++) {
            moments.clear();
            MetadataImage view = cache.refresh().orElseThrow();
            assertThat(moments).contains(Set.copyOf(view.deletionMarkers()));
        }
    }

    @Test
    void brokerThatCanGetNoViewStillHelpsToFenceADeadPeer() {
        SimCluster cluster = SimCluster.withBrokers(3);
        SimBroker busy = cluster.broker(2);
        SimBroker dead = cluster.broker(3);
        SimPartition orders = cluster.createPartition("orders", Map.of(), dead, busy, cluster.broker(1));
        // Each node changes just after it was announced and never again, so that no attempt to copy a moment succeeds.
        var next = new AtomicInteger();
        busy.process().zooKeeper().duringReads(() -> {
            cluster.zooKeeper().write(new StoreWrite.Update(BUSY_NODE + next.get(), "", StoreWrite.ANY_VERSION));
            cluster.zooKeeper().write(StoreWrite.Create.persistent(BUSY_NODE + next.incrementAndGet(), ""));
        });
        cluster.zooKeeper().write(StoreWrite.Create.persistent(BUSY_NODE + 0, ""));
        cluster.runFor(10);

        dead.kill();

        assertThat(cluster.runFor(500, () -> orders.state().isLedBy(busy.id()))).isTrue();
        assertThat(orders.isLedBy(busy)).isFalse();
        busy.process().zooKeeper().duringReads(() -> {});
        cluster.runUntil(() -> orders.isLedBy(busy));
    }
}
