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
 * This broker's copy of the store. One thread refreshes it and writes through it.
 *
 * <p>The store announces a change before any read shows it. So when every announced node has been read and no new notice
 * has come, the copy is what the store held at one moment. Only then is it turned into a view.
 */
public final class Mirror {
    private final MetadataStore store;
    private final Runnable onStale;
    private ViewBuilder builder = new ViewBuilder();
    private Optional<ClusterView> view = Optional.empty();

    // Guarded by this.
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

    /** @return empty if no cluster has been founded */
    public Optional<ClusterView> refresh() throws StoreException {
        try {
            boolean changed = false;
            for (List<String> paths = takeStale(); !paths.isEmpty(); paths = takeStale()) {
                List<Optional<Node>> nodes = store.read(paths);
                for (int i = 0; i < paths.size(); i++) {
                    builder.put(paths.get(i), nodes.get(i).orElse(null));
                }
                changed = true;
            }
            if (changed) {
                view = builder.build();
            }
            return view;
        } catch (StoreException | RuntimeException e) {
            markAllStale();
            throw e;
        }
    }

    /** The brokers that wait for a recovery, as of the last refresh. There may be some without any cluster. */
    public Map<Integer, WaitingBroker> waiting() {
        return builder.waiting();
    }

    /** Whatever comes of it, the next refresh shows the truth about these nodes. */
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
