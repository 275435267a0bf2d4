package io.tideline.coordinator.cluster.recovery;

import io.tideline.coordinator.cluster.image.ImageZnodes;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.coordinator.cluster.store.WriteBatches;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * The writer that replaces the tree in ZooKeeper with a {@link MetadataImage}. The cluster znode is deleted first and
 * created last, so brokers never act on half a tree, and an attempt that is cut short can be repeated.
 */
final class TreeWriter {
    private TreeWriter() {}

    /** Rewrites the tree, and blocks until that is done. */
    static void replace(MetadataStore store, MetadataImage view) throws StoreException {
        int controllerEpoch = takeOver(store, view.controllerNode().epoch());
        List<StoreWrite> writes = new ArrayList<>();
        pathsToDelete(store).forEach(path -> writes.add(new StoreWrite.Delete(path, StoreWrite.ANY_VERSION)));
        Map<String, Node> nodes = ImageZnodes.of(view);
        nodes.remove(ZnodePaths.CONTROLLER);
        Node cluster = Objects.requireNonNull(nodes.remove(ZnodePaths.CLUSTER));
        nodes.forEach((path, node) -> writes.add(StoreWrite.Create.persistent(path, node.value())));
        writes.add(StoreWrite.Create.persistent(ZnodePaths.CLUSTER, cluster.value()));
        run(
                store,
                WriteBatches.split(
                        writes, index -> List.of(new StoreWrite.Check(ZnodePaths.CONTROLLER, controllerEpoch))));
    }

    /**
     * Deletes the cluster node and raises the controller epoch, which stops any controller and any other recovery. That
     * epoch is a node's version, so it rises one write at a time.
     */
    private static int takeOver(MetadataStore store, int minEpoch) throws StoreException {
        List<Optional<Node>> found = store.read(List.of(ZnodePaths.CLUSTER, ZnodePaths.CONTROLLER));
        String vacant = ZnodeValues.controller(OptionalLong.empty());
        List<StoreWrite> writes = new ArrayList<>();
        found.get(0).ifPresent(cluster -> writes.add(new StoreWrite.Delete(ZnodePaths.CLUSTER, cluster.version())));
        if (found.get(1).isEmpty()) {
            writes.add(StoreWrite.Create.persistent(ZnodePaths.CONTROLLER, vacant));
        }
        int epoch = found.get(1).map(Node::version).orElse(0);
        do {
            writes.add(new StoreWrite.Update(ZnodePaths.CONTROLLER, vacant, epoch++));
        } while (epoch < minEpoch);
        run(store, WriteBatches.split(writes, index -> List.of()));
        return epoch;
    }

    /** The znodes of the old tree, children first. */
    private static List<String> pathsToDelete(MetadataStore store) throws StoreException {
        List<String> paths = new ArrayList<>();
        List<String> level = store.children(List.of("")).stream()
                .filter(path -> !path.equals(ZnodePaths.CONTROLLER) && !path.equals(ZnodePaths.RECOVERY))
                .toList();
        for (; !level.isEmpty(); level = store.children(level)) {
            paths.addAll(0, level);
        }
        return paths;
    }

    private static void run(MetadataStore store, List<List<StoreWrite>> transactions) throws StoreException {
        for (List<StoreWrite> transaction : transactions) {
            store.write(transaction);
        }
    }
}
