package io.tideline.coordinator.cluster.liveness;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.StoreException;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The reader that gives a {@link ClusterClock} the time that ZooKeeper put on this broker's registration. A broker
 * registers before it serves anything, so it has that second clock even if no peer is up. It runs on the metadata loop.
 */
public final class ZooKeeperClockReader {
    private static final Logger LOG = LoggerFactory.getLogger(ZooKeeperClockReader.class);

    private final int brokerId;
    private final MetadataStore store;
    private final ClusterClock clock;
    private long readInEpoch = -1;

    public ZooKeeperClockReader(int brokerId, MetadataStore store, ClusterClock clock) {
        this.brokerId = brokerId;
        this.store = store;
        this.clock = clock;
    }

    /** Blocks for one read after each registration. */
    public void onView(MetadataImage view, long brokerEpoch) {
        clock.setOnlyBroker(view.members().keySet().equals(Set.of(brokerId)));
        if (brokerEpoch != readInEpoch) {
            try {
                store.writtenAtMs(ZnodePaths.registration(brokerId)).ifPresent(clock::onZooKeeperClock);
                readInEpoch = brokerEpoch;
            } catch (StoreException e) {
                LOG.debug("ZooKeeper's clock will be read with the next change of the metadata", e);
            }
        }
    }
}
