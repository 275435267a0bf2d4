package io.tideline.coordinator.cluster.view;

import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import java.util.LinkedHashMap;
import java.util.Map;

/** The conversion of a {@link ClusterView} to the persistent znodes that hold it, and back. */
public final class ViewNodes {
    private ViewNodes() {}

    /** Returns the znodes by path, parents first. */
    public static Map<String, Node> of(ClusterView view) {
        Map<String, Node> nodes = new LinkedHashMap<>();
        nodes.put(Paths.CLUSTER, node(Values.cluster(view.clusterId(), view.level()), 0));
        nodes.put(
                Paths.CONTROLLER,
                node(
                        Values.controller(view.controllerNode().brokerEpoch()),
                        view.controllerNode().epoch()));
        nodes.put(
                Paths.BROKER_EPOCH,
                node(Values.lastBrokerEpoch(view.lastBrokerEpoch().value()), 0));
        nodes.put(Paths.REVISION, node(Values.of(view.revision().value()), 0));
        Paths.FOLDERS.forEach(folder -> nodes.put(folder, node(Values.marker(), 0)));
        view.members().forEach((id, member) -> nodes.put(Paths.member(id), node(Values.of(member.value()), 0)));
        view.withdrawals().forEach((id, how) -> nodes.put(Paths.withdrawal(id), node(Values.of(how.value()), 0)));
        view.topics().values().forEach(topic -> add(topic, nodes));
        view.tombstones().forEach(tombstone -> nodes.put(Paths.tombstone(tombstone), node(Values.marker(), 0)));
        view.access()
                .credentials()
                .forEach(credential ->
                        nodes.put(Paths.credential(credential.key()), node(AccessValues.of(credential), 0)));
        view.access().acls().forEach(acl -> nodes.put(Paths.acl(acl), node(AccessValues.of(acl), 0)));
        return nodes;
    }

    /**
     * @throws UnreadableClusterException if the znodes are not what {@link #of} returns
     */
    public static ClusterView toView(Map<String, Node> nodes) {
        var builder = new ViewBuilder();
        nodes.forEach(builder::put);
        return builder.build().orElseThrow(() -> new UnreadableClusterException(Paths.CLUSTER, "it is missing"));
    }

    private static void add(Topic topic, Map<String, Node> nodes) {
        nodes.put(Paths.partitionsOf(topic.id()), node(Values.marker(), 0));
        for (int partition = 0; partition < topic.partitions().size(); partition++) {
            nodes.put(
                    Paths.partition(topic.id(), partition),
                    node(Values.of(topic.partitions().get(partition)), 0));
        }
        var definition =
                new Values.TopicDefinition(topic.id(), topic.partitions().size(), topic.settings());
        nodes.put(Paths.topic(topic.name()), node(Values.of(definition), 0));
    }

    /** Only the controller node's version means anything beyond one tree: it is the controller epoch. */
    private static Node node(String value, int version) {
        return new Node(value, version, 0);
    }
}
