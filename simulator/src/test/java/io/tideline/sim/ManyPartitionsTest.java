package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.replication.Acks;
import io.tideline.replication.state.PartitionState;
import io.tideline.testing.CapturedLog;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Partitions that are alike share the work of a failover, and still each goes its own way. */
class ManyPartitionsTest {
    private static final int PARTITIONS = 60;

    @Test
    void partitionsThatFailOverAlikeShareOneState() {
        SimCluster cluster = withTopic(SimCluster.withBrokers(3));

        cluster.broker(2).kill();
        cluster.runFor(500);

        List<PartitionState> states = cluster.broker(3).view().topic("orders").partitions();
        assertThat(states).allMatch(state -> state.isr().equals(Set.of(1, 3)));
        assertThat(Set.copyOf(states)).hasSizeLessThan(PARTITIONS / 2);
        for (PartitionState state : states) {
            assertThat(state).isSameAs(states.get(states.indexOf(state)));
        }
        cluster.partitions().forEach(partition -> partition.produce(Acks.ALL, "after"));
    }

    @Test
    void proposalForOnePartitionLeavesItsLikesAlone() {
        SimCluster cluster = withTopic(SimCluster.withoutFencing(3));
        SimPartition written = cluster.partition("orders", 0);
        List<PartitionState> before = cluster.stored().topic("orders").partitions();
        assertThat(before.subList(1, PARTITIONS)).contains(written.state());

        int follower = written.state().replicas().get(1);
        written.replicaOn(cluster.broker(follower)).orElseThrow().loop().execute(() -> {
            throw new IllegalStateException("a fault in this replica alone");
        });
        cluster.runUntil(() -> !written.state().isr().contains(follower));
        cluster.runFor(500);

        assertThat(cluster.stored().topic("orders").partitions().subList(1, PARTITIONS))
                .isEqualTo(before.subList(1, PARTITIONS));
    }

    @Test
    void eachOutageOfAFetchStreamIsOneLineAtEachEnd() {
        SimCluster cluster = withTopic(SimCluster.withoutFencing(3));

        try (CapturedLog log = CapturedLog.open()) {
            for (int outage = 1; outage <= 2; outage++) {
                cluster.broker(2).cutFrom(cluster.broker(3));
                cluster.runFor(20_000);
                cluster.network().mendAll();
                cluster.runUntil(() -> cluster.partitions().stream().allMatch(SimPartition::isFullyInSync));
                // An outage is over once the leader has been heard from, which on an idle stream takes a heartbeat.
                cluster.runFor(1_000);

                assertThat(log.entries())
                        .filteredOn(entry -> entry.startsWith("WARN") && entry.contains("trying"))
                        .hasSize(2 * outage);
            }
        }
    }

    private static SimCluster withTopic(SimCluster cluster) {
        Outcome<?> created = cluster.requestTopic("orders", PARTITIONS, 3, Map.of());
        cluster.runUntil(created::isDone);
        cluster.runFor(1_000);
        return cluster;
    }
}
