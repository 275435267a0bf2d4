package io.tideline.coordinator.cluster.image;

import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import java.util.ArrayList;
import java.util.Iterator;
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
 * fired, the cache is what ZooKeeper held at one moment. Only such a cache becomes a {@link MetadataImage}. If
 * watches never stop firing, it {@linkplain #copyOneMoment picks a moment} and completes the cache for that one.
 */
public final class MetadataCache {
    private static final int REFRESH_ROUNDS = 32;

    private final MetadataStore store;
    private final Runnable onStale;
    private MetadataImageBuilder builder = new MetadataImageBuilder();
    private Optional<MetadataImage> view = Optional.empty();
    private boolean readSinceView;

    /** The znodes that have spoiled an attempt to copy one moment since ZooKeeper was last quiet, oldest first. */
    private final Set<String> busyPaths = new LinkedHashSet<>();

    // The two fields below are guarded by this object's lock.
    private final Set<String> stalePaths = new LinkedHashSet<>();
    private boolean allStale = true;

    /** @param onStale called, on any thread, when a refresh would find something new */
    public MetadataCache(MetadataStore store, Runnable onStale) {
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
     * Returns what ZooKeeper held at some moment during the call.
     *
     * @return empty if no cluster has been created
     */
    public Optional<MetadataImage> refresh() throws StoreException {
        if (!catchUp(REFRESH_ROUNDS)) {
            throw StoreException.changingTooFast();
        }
        return view;
    }

    /**
     * Reads the znodes that have changed, then those that changed meanwhile, and so on. After {@code maxRounds} of that
     * it makes as many attempts to copy one moment.
     *
     * @return false if it has no new view. The next call goes on from there.
     */
    public boolean catchUp(int maxRounds) throws StoreException {
        try {
            boolean consistent = readUntilQuiet(maxRounds);
            for (int attempt = 0; !consistent && attempt < maxRounds; attempt++) {
                consistent = copyOneMoment();
            }
            if (consistent && readSinceView) {
                view = builder.build();
                readSinceView = false;
            }
            return consistent;
        } catch (StoreException | RuntimeException e) {
            markAllStale();
            throw e;
        }
    }

    /** The image from the last time that the cache caught up. Empty if no cluster had been created. */
    public Optional<MetadataImage> view() {
        return view;
    }

    /** A broker's registration as it was last read, which may be newer than the {@link #view}. */
    public Optional<Versioned<BrokerRegistration>> registration(int broker) {
        return builder.registration(broker);
    }

    /** The brokers that wait for a recovery, as of the last refresh. There may be some without any cluster. */
    public Map<Integer, WaitingBroker> waiting() {
        return builder.waiting();
    }

    /** Writes to ZooKeeper. Whether or not that succeeds, the next refresh reads these znodes again. */
    public void write(List<StoreWrite> writes) throws StoreException {
        try {
            store.write(writes);
        } finally {
            markStale(writes.stream().map(StoreWrite::path).toList());
        }
    }

    public long session() throws StoreException {
        return store.session();
    }

    private boolean readUntilQuiet(int maxRounds) throws StoreException {
        for (int round = 0; round < maxRounds; round++) {
            List<String> paths = takeStale();
            if (paths.isEmpty()) {
                busyPaths.clear();
                return true;
            }
            put(paths, store.read(paths));
        }
        return false;
    }

    /**
     * Reads the busy nodes at one moment, and then the others that had changed by that moment. Whatever else changes
     * meanwhile is left for later. It fails only if one of those others changes again before it is read, and that one then
     * counts as busy.
     */
    private boolean copyOneMoment() throws StoreException {
        // Every transaction of a controller changes the revision.
        List<String> busy = Stream.concat(Stream.of(ZnodePaths.REVISION), busyPaths.stream())
                .distinct()
                .toList();
        Set<String> others = new LinkedHashSet<>();
        put(busy, store.readAtOnce(busy, () -> moveStaleTo(others)));
        busy.forEach(others::remove);
        List<String> rest = List.copyOf(others);
        put(rest, store.read(rest));
        synchronized (this) {
            others.retainAll(stalePaths);
            busyPaths.addAll(others);
            for (Iterator<String> oldest = busyPaths.iterator(); busyPaths.size() >= MetadataStore.MAX_READ_AT_ONCE; ) {
                oldest.next();
                oldest.remove();
            }
            return others.isEmpty() && !allStale;
        }
    }

    private void put(List<String> paths, List<Optional<Node>> nodes) {
        for (int i = 0; i < paths.size(); i++) {
            builder.put(paths.get(i), nodes.get(i).orElse(null));
        }
        readSinceView = true;
    }

    private synchronized void moveStaleTo(Set<String> paths) {
        paths.addAll(stalePaths);
        stalePaths.clear();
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
        builder = new MetadataImageBuilder();
        List<String> all = new ArrayList<>(List.of(
                ZnodePaths.CLUSTER,
                ZnodePaths.CONTROLLER,
                ZnodePaths.BROKER_EPOCH,
                ZnodePaths.REVISION,
                ZnodePaths.SETTINGS));
        List<String> children = store.children(Stream.concat(
                        ZnodePaths.FOLDERS.stream(),
                        Stream.of(ZnodePaths.RECOVERY, ZnodePaths.SETTINGS, ZnodePaths.MIRRORS))
                .toList());
        all.addAll(children);
        all.addAll(store.children(children.stream()
                .filter(path -> path.startsWith(ZnodePaths.PARTITIONS + "/"))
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
