package io.tideline.coordinator.cluster.image;

import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import java.util.LinkedHashMap;
import java.util.Map;

/** The conversion of a {@link MetadataImage} to the persistent znodes that hold it, and back. */
public final class ImageZnodes {
    private ImageZnodes() {}

    /** Returns the znodes by path, parents first. */
    public static Map<String, Node> of(MetadataImage view) {
        Map<String, Node> nodes = new LinkedHashMap<>();
        nodes.put(ZnodePaths.CLUSTER, node(ZnodeValues.cluster(view.clusterId(), view.level()), 0));
        nodes.put(
                ZnodePaths.CONTROLLER,
                node(
                        ZnodeValues.controller(view.controllerNode().brokerEpoch()),
                        view.controllerNode().epoch()));
        nodes.put(
                ZnodePaths.BROKER_EPOCH,
                node(ZnodeValues.lastBrokerEpoch(view.lastBrokerEpoch().value()), 0));
        nodes.put(ZnodePaths.REVISION, node(ZnodeValues.of(view.revision().value()), 0));
        ZnodePaths.FOLDERS.forEach(folder -> nodes.put(folder, node(ZnodeValues.marker(), 0)));
        view.members()
                .forEach((id, member) -> nodes.put(ZnodePaths.member(id), node(ZnodeValues.of(member.value()), 0)));
        view.withdrawals()
                .forEach((id, how) -> nodes.put(ZnodePaths.decommission(id), node(ZnodeValues.of(how.value()), 0)));
        view.topics().values().forEach(topic -> add(topic, nodes));
        view.deletionMarkers()
                .forEach(deletionMarker ->
                        nodes.put(ZnodePaths.deletionMarkerPath(deletionMarker), node(ZnodeValues.marker(), 0)));
        view.access()
                .credentials()
                .forEach(credential ->
                        nodes.put(ZnodePaths.credential(credential.key()), node(AccessValues.of(credential), 0)));
        view.access()
                .acls()
                .forEach(acl -> nodes.put(
                        ZnodePaths.acl(acl),
                        node(AccessValues.of(acl, view.access().originOf(acl)), 0)));
        if (view.settings().hasParentZnode()) {
            nodes.put(ZnodePaths.SETTINGS, node(ZnodeValues.marker(), 0));
        }
        view.settings()
                .byOwner()
                .forEach((owner, values) -> nodes.put(
                        ZnodePaths.settingsOf(owner),
                        node(ZnodeValues.of(new ZnodeValues.OwnedSettings(owner, values)), 0)));
        if (!view.mirrors().isEmpty()) {
            nodes.put(ZnodePaths.MIRRORS, node(ZnodeValues.marker(), 0));
        }
        view.mirrors().forEach((name, mirror) -> nodes.put(ZnodePaths.mirror(name), node(MirrorValues.of(mirror), 0)));
        return nodes;
    }

    /**
     * @throws UnreadableClusterException if the znodes are not what {@link #of} returns
     */
    public static MetadataImage toView(Map<String, Node> nodes) {
        var builder = new MetadataImageBuilder();
        nodes.forEach(builder::put);
        return builder.build().orElseThrow(() -> new UnreadableClusterException(ZnodePaths.CLUSTER, "it is missing"));
    }

    private static void add(TopicImage topic, Map<String, Node> nodes) {
        nodes.put(ZnodePaths.partitionsOf(topic.id()), node(ZnodeValues.marker(), 0));
        for (int partition = 0; partition < topic.partitions().size(); partition++) {
            nodes.put(
                    ZnodePaths.partition(topic.id(), partition),
                    node(ZnodeValues.of(topic.partitions().get(partition)), 0));
        }
        var definition = new ZnodeValues.TopicDefinition(
                topic.id(), topic.partitions().size(), topic.settings(), topic.mirror());
        nodes.put(ZnodePaths.topic(topic.name()), node(ZnodeValues.of(definition), 0));
    }

    /** Only the controller node's version means anything beyond one tree: it is the controller epoch. */
    private static Node node(String value, int version) {
        return new Node(value, version, 0);
    }
}
