package io.tideline.coordinator.cluster.image;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.model.Address;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.LogEnd;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Reassignment;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** These texts are what users have in their ZooKeeper. Every later version must go on reading them. */
class StoredFormatTest {
    private static final String TOPIC_ID = "AAAAAAAAAAEAAAAAAAAAAg";
    private static final String PARTITION = """
            {"format":1,"replicas":[2,1,3],"leaderEpoch":7,"electable":[3],"doubtful":[1,2],\
            "logEnds":{"1":"5:120","2":"-1:0"},"minInSync":2,"uncleanEpoch":4,"released":[5],\
            "movingFrom":[2,1],"movingTo":[3,1],"moveRate":70000}""";
    private static final String REGISTRATION = """
            {"format":1,"epoch":9,"incarnation":"run","directory":"disk","cleanEpoch":6,\
            "listeners":{"GRPC":"[::1]:9192"},"rack":"east","stopping":true,"suspects":[8]}""";
    private static final String MEMBER = """
            {"format":1,"epoch":9,"incarnation":"run","status":"stopping"}""";

    private final MetadataImageBuilder builder = new MetadataImageBuilder();

    StoredFormatTest() {
        put("/cluster", "{\"format\":1,\"id\":\"c\"}");
        put("/controller", "{\"format\":1,\"brokerEpoch\":9}");
        put("/broker-epoch", "{\"format\":1,\"last\":9}");
        put("/registrations/1", REGISTRATION);
        put("/members/1", MEMBER);
        put("/withdrawals/1", "{\"format\":1,\"as\":\"drained\"}");
        put("/topics/orders", "{\"format\":1,\"id\":\"" + TOPIC_ID + "\",\"partitions\":1,\"settings\":{\"a\":\"b\"}}");
        put("/partitions/" + TOPIC_ID, "{\"format\":1}");
        put("/partitions/" + TOPIC_ID + "/0", PARTITION);
        put("/tombstones/" + TOPIC_ID + ".3", "{\"format\":1}");
    }

    @Test
    void formatOneIsReadWholeAndWrittenAlike() {
        MetadataImage view = builder.build().orElseThrow();

        var state = new PartitionState(
                3,
                List.of(2, 1, 3),
                OptionalInt.empty(),
                7,
                Set.of(),
                Set.of(3),
                Set.of(1, 2),
                Map.of(1, new LogEnd(OptionalInt.of(5), 120), 2, new LogEnd(OptionalInt.empty(), 0)),
                Map.of(),
                2,
                OptionalInt.of(4),
                Optional.empty(),
                Optional.of(new Reassignment(List.of(2, 1), List.of(3, 1), OptionalLong.of(70_000))),
                Set.of(5),
                CopyState.NONE);
        var registration = new BrokerRegistration(
                1,
                9,
                "run",
                1,
                "disk",
                OptionalLong.of(6),
                Map.of("GRPC", new Address("::1", 9192)),
                Optional.of("east"),
                true,
                Set.of(8L));
        TopicImage orders = view.topic("orders");
        assertThat(orders.partitions()).containsExactly(state);
        assertThat(orders.settings()).isEqualTo(Map.of("a", "b"));
        assertThat(view.decommission(1)).contains(DecommissionState.DRAINED);
        assertThat(view.controller()).contains(registration);
        assertThat(view.deletionMarkers()).containsExactly(new TopicDeletionMarker(orders.id(), 3));
        assertThat(ZnodeValues.of(state)).isEqualTo(PARTITION);
        assertThat(ZnodeValues.of(registration)).isEqualTo(REGISTRATION);
        assertThat(ZnodeValues.of(view.member(1).orElseThrow())).isEqualTo(MEMBER);
    }

    @Test
    void nodesAndFieldsThatALaterVersionAddsAreIgnored() {
        MetadataImage before = builder.build().orElseThrow();

        put("/users/ann", "anything");
        put("/members/1", MEMBER.replace("}", ",\"region\":\"east\"}"));

        assertThat(builder.build()).contains(before);
    }

    @Test
    void valueThatIsNotOursIsRefusedWithItsPath() {
        assertThatThrownBy(() -> put("/members/1", "{\"format\":1}"))
                .hasMessageContaining("/members/1")
                .hasMessageContaining("lacks the field");
    }

    private void put(String path, String value) {
        builder.put(path, new Node(value, 3, 0));
    }
}
