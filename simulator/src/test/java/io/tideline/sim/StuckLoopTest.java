package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.write.AppendInfo;
import io.tideline.replication.Acks;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class StuckLoopTest {
    private static final String LARGE = "x".repeat(900_000);

    private final SimCluster cluster = SimCluster.withoutFencing(2);
    // A follower's stream from broker 2 runs on the first of its two loops, and its replicas take the loops in turn.
    private final SimBroker leader = cluster.broker(2);
    private final SimBroker follower = cluster.broker(1);

    @Test
    void partitionsOnAFollowersStuckLoopHoldUpNoOthersOnTheirStream() {
        List<SimPartition> healthy = new ArrayList<>();
        List<SimPartition> stuck = new ArrayList<>();
        for (int i = 0; i < 10; i++) {
            (i % 2 == 0 ? healthy : stuck).add(cluster.createPartition("topic" + i, Map.of(), leader, follower));
        }
        follower.process().stallLoop(1);
        for (SimPartition partition : stuck) {
            partition.produce(Acks.LEADER, LARGE, LARGE, LARGE, LARGE, LARGE);
        }
        cluster.runFor(100);

        Outcome<AppendInfo> write = healthy.get(0).send(leader, Acks.ALL, "paid");

        assertThat(cluster.runFor(1_100, write::succeeded)).isTrue();
        assertThat(stuck)
                .allSatisfy(partition -> assertThat(
                                partition.logOn(follower).orElseThrow().endOffset())
                        .isZero());
        follower.process().resumeLoop(1);
        cluster.runUntil(() -> stuck.stream().allMatch(SimPartition::isFullyInSync));
    }
}
