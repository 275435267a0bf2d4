package io.tideline.sim;

import io.tideline.replication.Acks;
import java.util.Map;

/**
 * The fixture of most scripted tests: replicas A, B and C of "orders", led by A, and a controller that holds none of
 * them.
 */
abstract class Story {
    final SimCluster cluster = SimCluster.withoutFencing(4);
    final SimBroker controller = cluster.broker(1);
    final SimBroker a = cluster.broker(2);
    final SimBroker b = cluster.broker(3);
    final SimBroker c = cluster.broker(4);
    final SimPartition orders = cluster.createPartition("orders", Map.of(), a, b, c);

    /** Stops a follower and has the others commit a record without it. */
    void leaveBehind(SimBroker follower, String value) {
        follower.stop();
        cluster.runFor(50);
        orders.produce(Acks.ALL, value);
    }
}
