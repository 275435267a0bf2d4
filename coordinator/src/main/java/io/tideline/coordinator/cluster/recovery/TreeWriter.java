package io.tideline.coordinator.cluster.recovery;

import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.store.WriteBatches;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.coordinator.cluster.view.ViewNodes;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The writer that replaces the tree in ZooKeeper with a {@link ClusterView}. The cluster znode is deleted first and
 * created last, so brokers never act on half a tree, and an attempt that is cut short can be repeated.
 */
final class TreeWriter {
    private TreeWriter() {}

    /** Rewrites the tree, and blocks until that is done. */
    static void replace(MetadataStore store, ClusterView view) throws StoreException {
        int controllerEpoch = takeOver(store, view.controllerNode().epoch());
        List<Write> writes = new ArrayList<>();
        pathsToDelete(store).forEach(path -> writes.add(new Write.Delete(path, Write.ANY_VERSION)));
        Map<String, Node> nodes = ViewNodes.of(view);
        nodes.remove(Paths.CONTROLLER);
        Node cluster = Objects.requireNonNull(nodes.remove(Paths.CLUSTER));
        nodes.forEach((path, node) -> writes.add(Write.Create.persistent(path, node.value())));
        writes.add(Write.Create.persistent(Paths.CLUSTER, cluster.value()));
        run(store, WriteBatches.split(writes, index -> List.of(new Write.Check(Paths.CONTROLLER, controllerEpoch))));
    }

    /**
     * Deletes the cluster node and raises the controller epoch, which stops any controller and any other recovery. That
     * epoch is a node's version, so it rises one write at a time.
     */
    private static int takeOver(MetadataStore store, int minEpoch) throws StoreException {
        List<Optional<Node>> found = store.read(List.of(Paths.CLUSTER, Paths.CONTROLLER));
        String vacant = Values.controller(OptionalLong.empty());
        List<Write> writes = new ArrayList<>();
        found.get(0).ifPresent(cluster -> writes.add(new Write.Delete(Paths.CLUSTER, cluster.version())));
        if (found.get(1).isEmpty()) {
            writes.add(Write.Create.persistent(Paths.CONTROLLER, vacant));
        }
        int epoch = found.get(1).map(Node::version).orElse(0);
        do {
            writes.add(new Write.Update(Paths.CONTROLLER, vacant, epoch++));
        } while (epoch < minEpoch);
        run(store, WriteBatches.split(writes, index -> List.of()));
        return epoch;
    }

    /** The znodes of the old tree, children first. */
    private static List<String> pathsToDelete(MetadataStore store) throws StoreException {
        List<String> paths = new ArrayList<>();
        List<String> level = store.children(List.of("")).stream()
                .filter(path -> !path.equals(Paths.CONTROLLER) && !path.equals(Paths.RECOVERY))
                .toList();
        for (; !level.isEmpty(); level = store.children(level)) {
            paths.addAll(0, level);
        }
        return paths;
    }

    private static void run(MetadataStore store, List<List<Write>> transactions) throws StoreException {
        for (List<Write> transaction : transactions) {
            store.write(transaction);
        }
    }
}
