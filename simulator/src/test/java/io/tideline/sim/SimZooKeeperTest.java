package io.tideline.sim;

import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.StoreException;
import java.util.SplittableRandom;

class SimZooKeeperTest extends MetadataStoreContract {
    private final SimZooKeeper zooKeeper = new SimZooKeeper(new Scheduler(new SplittableRandom(1)));

    @Override
    MetadataStore connect(MetadataStore.Listener listener) throws StoreException {
        MetadataStore store = zooKeeper.newClient();
        store.connect(listener);
        store.watch();
        return store;
    }
}
