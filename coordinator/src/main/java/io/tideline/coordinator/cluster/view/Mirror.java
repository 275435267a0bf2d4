package io.tideline.coordinator.cluster.view;

import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.Write;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/**
 * This broker's cache of the metadata in ZooKeeper. One thread refreshes it and writes through it.
 *
 * <p>A watch fires before any read shows its change. So when every changed znode has been read and no further watch has
 * fired, the cache is what ZooKeeper held at one moment. Only then does it become a {@link ClusterView}.
 */
public final class Mirror {
    private final MetadataStore store;
    private final Runnable onStale;
    private ViewBuilder builder = new ViewBuilder();
    private Optional<ClusterView> view = Optional.empty();
    private boolean readSinceView;

    // The two fields below are guarded by this object's lock.
    private final Set<String> stalePaths = new LinkedHashSet<>();
    private boolean allStale = true;

    /** @param onStale called, on any thread, when a refresh would find something new */
    public Mirror(MetadataStore store, Runnable onStale) {
        this.store = store;
        this.onStale = onStale;
    }

    public void connect() {
        store.connect(new MetadataStore.Listener() {
            @Override
            public void onChanged(String path) {
                markStale(List.of(path));
                onStale.run();
            }

            @Override
            public void onConnectionChanged() {
                markAllStale();
                onStale.run();
            }
        });
    }

    /**
     * Catches up with ZooKeeper, however long that takes.
     *
     * @return empty if no cluster has been created
     */
    public Optional<ClusterView> refresh() throws StoreException {
        catchUp(Integer.MAX_VALUE);
        return view;
    }

    /**
     * Reads the znodes that have changed, then those that changed meanwhile, and so on.
     *
     * @return false if it stopped after {@code maxRounds}, with no new image. The next call goes on from there.
     */
    public boolean catchUp(int maxRounds) throws StoreException {
        try {
            int rounds = 0;
            for (List<String> paths = takeStale(); !paths.isEmpty(); paths = takeStale()) {
                List<Optional<Node>> nodes = store.read(paths);
                for (int i = 0; i < paths.size(); i++) {
                    builder.put(paths.get(i), nodes.get(i).orElse(null));
                }
                readSinceView = true;
                if (++rounds == maxRounds) {
                    return false;
                }
            }
            if (readSinceView) {
                view = builder.build();
                readSinceView = false;
            }
            return true;
        } catch (StoreException | RuntimeException e) {
            markAllStale();
            throw e;
        }
    }

    /** The image from the last time that the cache caught up. Empty if no cluster had been created. */
    public Optional<ClusterView> view() {
        return view;
    }

    /** A broker's registration as it was last read, which may be newer than the {@link #view}. */
    public Optional<Versioned<Registration>> registration(int broker) {
        return builder.registration(broker);
    }

    /** The brokers that wait for a recovery, as of the last refresh. There may be some without any cluster. */
    public Map<Integer, WaitingBroker> waiting() {
        return builder.waiting();
    }

    /** Writes to ZooKeeper. Whether or not that succeeds, the next refresh reads these znodes again. */
    public void write(List<Write> writes) throws StoreException {
        try {
            store.write(writes);
        } finally {
            markStale(writes.stream().map(Write::path).toList());
        }
    }

    public long session() throws StoreException {
        return store.session();
    }

    private List<String> takeStale() throws StoreException {
        synchronized (this) {
            List<String> paths = List.copyOf(stalePaths);
            stalePaths.clear();
            if (!allStale) {
                return paths;
            }
            allStale = false;
        }
        store.watch();
        builder = new ViewBuilder();
        List<String> all =
                new ArrayList<>(List.of(Paths.CLUSTER, Paths.CONTROLLER, Paths.BROKER_EPOCH, Paths.REVISION));
        List<String> children = store.children(
                Stream.concat(Paths.FOLDERS.stream(), Stream.of(Paths.RECOVERY)).toList());
        all.addAll(children);
        all.addAll(store.children(children.stream()
                .filter(path -> path.startsWith(Paths.PARTITIONS + "/"))
                .toList()));
        return all;
    }

    private synchronized void markStale(List<String> paths) {
        stalePaths.addAll(paths);
    }

    private synchronized void markAllStale() {
        allStale = true;
    }
}
