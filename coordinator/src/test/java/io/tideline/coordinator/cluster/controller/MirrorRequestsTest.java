package io.tideline.coordinator.cluster.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.image.ImageZnodes;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.MirrorDefinition;
import io.tideline.coordinator.cluster.image.Revision;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.Address;
import io.tideline.model.TopicId;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.TopicMirror;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MirrorRequestsTest {
    private static final MirrorDefinition MOVE = new MirrorDefinition(
            "move",
            List.of(Address.parse("kafka:9092")),
            Map.of("sasl.password", "a\tb\n\"c"),
            "source",
            "o.*",
            OptionalLong.of(5),
            false);
    private static final TopicMirror LINK = new TopicMirror("move", new TopicId(7, 7), false);

    private final Map<String, MetadataStore.Node> nodes = new HashMap<>();

    MirrorRequestsTest() {
        put(ZnodePaths.CONTROLLER, ZnodeValues.controller(OptionalLong.empty()));
        put(ZnodePaths.BROKER_EPOCH, ZnodeValues.lastBrokerEpoch(0));
        put(ZnodePaths.REVISION, ZnodeValues.of(Revision.NONE));
        put(ZnodePaths.CLUSTER, ZnodeValues.cluster("here", FeatureLevel.V2));
    }

    @Test
    void mirrorWaitsForFeatureLevel2() {
        put(ZnodePaths.CLUSTER, ZnodeValues.cluster("here", FeatureLevel.V1));

        assertThatThrownBy(() -> apply(new CreateMirror(MOVE))).hasMessageContaining("feature level 2");
    }

    @Test
    void mirrorOfTheClusterItselfIsRefused() {
        put(ZnodePaths.CLUSTER, ZnodeValues.cluster("source", FeatureLevel.V2));

        assertThatThrownBy(() -> apply(new CreateMirror(MOVE))).hasMessageContaining("itself");
    }

    @Test
    void mirrorIsStoredOnceAndLeavesNothingWhenDeleted() {
        Set<String> before = Set.copyOf(nodes.keySet());
        apply(new CreateMirror(MOVE));

        assertThat(view().mirror("move")).isEqualTo(MOVE);
        assertThat(new CreateMirror(MOVE).next(view(), 1)).isEmpty();
        assertThatThrownBy(() -> apply(new CreateMirror(MOVE.asPromoted()))).hasMessageContaining("exists already");

        apply(new DeleteMirror("move"));
        assertThat(nodes.keySet()).isEqualTo(before);
        assertThatThrownBy(() -> apply(new DeleteMirror("move"))).hasMessageContaining("no mirror");
    }

    @Test
    void promotionIsRefusedIfATopicOrPartitionCameSinceItsChecks() {
        apply(new CreateMirror(MOVE));
        putTopic("orders", 1, Map.of());
        var whole = new PromoteTopics("move", view().topicsOf("move"), true);
        var part = new PromoteTopics("move", view().topicsOf("move"), false);

        putTopic("offers", 1, Map.of());
        assertThatThrownBy(() -> apply(whole)).hasMessageContaining("Nothing was promoted");
        putTopic("orders", 2, Map.of());
        assertThatThrownBy(() -> apply(part)).hasMessageContaining("Nothing was promoted");

        apply(new PromoteTopics("move", view().topicsOf("move"), true));
        assertThat(view().topicsOf("move")).hasSize(2).noneMatch(TopicImage::isCopying);
        assertThat(view().mirror("move").promoted()).isTrue();
    }

    @Test
    void promotionThatWouldTakeTwoTransactionsIsRefused() {
        IntStream.range(0, 60).forEach(i -> putTopic("t" + i, 1, Map.of("long", "x".repeat(10_000))));

        assertThatThrownBy(() -> apply(new PromoteTopics("move", view().topicsOf("move"), true)))
                .hasMessageContaining("--topics");
    }

    private void putTopic(String name, int partitions, Map<String, String> settings) {
        var id = new TopicId(1, name.hashCode());
        put(
                ZnodePaths.topic(name),
                ZnodeValues.of(new ZnodeValues.TopicDefinition(id, partitions, settings, Optional.of(LINK))));
        for (int partition = 0; partition < partitions; partition++) {
            put(ZnodePaths.partition(id, partition), ZnodeValues.of(PartitionState.initial(List.of(1), 1)));
        }
    }

    /** Makes the request's writes, after which it must be complete. */
    private void apply(AdminRequest request) {
        for (StoreWrite write : request.next(view(), 1)) {
            if (write instanceof StoreWrite.Create create) {
                put(write.path(), create.value());
            } else if (write instanceof StoreWrite.Update update) {
                put(write.path(), update.value());
            } else {
                nodes.remove(write.path());
            }
        }
        assertThat(request.next(view(), 1)).isEmpty();
    }

    private void put(String path, String value) {
        nodes.put(path, new MetadataStore.Node(value, 0, 0));
    }

    private MetadataImage view() {
        return ImageZnodes.toView(nodes);
    }
}
