package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.store.Write;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MetadataChurnTest {
    private static final String BUSY_NODE = "/busy";

    @Test
    void brokerWhoseEveryReadMeetsAChangeStillHelpsToFenceADeadPeer() {
        SimCluster cluster = SimCluster.withBrokers(3);
        SimBroker busy = cluster.broker(2);
        SimBroker dead = cluster.broker(3);
        SimPartition orders = cluster.createPartition("orders", Map.of(), dead, busy, cluster.broker(1));
        busy.process()
                .zooKeeper()
                .duringReads(() -> cluster.zooKeeper().write(new Write.Update(BUSY_NODE, "", Write.ANY_VERSION)));
        cluster.zooKeeper().write(Write.Create.persistent(BUSY_NODE, ""));
        cluster.runFor(10);

        dead.kill();

        assertThat(cluster.runFor(500, () -> orders.state().isLedBy(busy.id()))).isTrue();
        busy.process().zooKeeper().duringReads(() -> {});
        cluster.runUntil(() -> orders.isLedBy(busy));
    }
}
