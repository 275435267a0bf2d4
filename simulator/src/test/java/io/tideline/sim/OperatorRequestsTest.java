package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.PartitionName;
import io.tideline.replication.Acks;
import io.tideline.replication.state.PartitionState;
import io.tideline.v1.ErrorCode;
import java.util.List;
import org.junit.jupiter.api.Test;

class OperatorRequestsTest extends Story {
    @Test
    void rehearsalFailsAsTheRequestWouldAndChangesNothing() {
        assertThat(cluster.change((topics, reply) -> topics.validateOnly().growTo("orders", 5, List.of(), reply))
                        .succeeded())
                .isTrue();
        assertThat(cluster.change((topics, reply) -> topics.validateOnly().growTo("orders", 1, List.of(), reply))
                        .failure()
                        .code())
                .isEqualTo(ErrorCode.INVALID_PARTITION_COUNT);

        assertThat(cluster.stored().topic("orders").partitions()).hasSize(1);
    }

    @Test
    void topicGrowsByMorePartitionsThanOneStepAddsAndKeepsItsRecords() {
        orders.produce(Acks.ALL, "paid");

        TopicImage grown = cluster.apply((topics, reply) -> topics.growTo("orders", 340, List.of(), reply))
                .topic("orders");

        assertThat(grown.partitions())
                .hasSize(340)
                .allSatisfy(state -> assertThat(state.replicas()).hasSize(3));
        assertThat(orders.consume()).containsExactly("paid");
    }

    @Test
    void chosenReplicasAreUsedOnlyIfTheyAreDistinctKnownBrokers() {
        for (List<Integer> bad : List.of(List.of(1, 2), List.of(1, 2, 2), List.of(1, 2, 9))) {
            assertThat(cluster.change((topics, reply) -> topics.growTo("orders", 2, List.of(bad), reply))
                            .failure())
                    .hasMessageContaining("3 different brokers");
        }

        MetadataImage view =
                cluster.apply((topics, reply) -> topics.growTo("orders", 2, List.of(List.of(4, 1, 2)), reply));

        assertThat(view.topic("orders").partitions().get(1).replicas()).containsExactly(4, 1, 2);
    }

    @Test
    void preferredElectionWaitsForTheFirstReplicaToBeInSync() {
        leaveBehind(a, "paid");
        elect(ElectLeaders.Kind.PREFERRED);
        assertThat(orders.isLedBy(b)).isTrue();

        orders.rejoin(a);

        assertThat(elect(ElectLeaders.Kind.PREFERRED).isLedBy(a.id())).isTrue();
    }

    @Test
    void uncleanElectionLeavesAPartitionWithALeaderAlone() {
        PartitionState before = orders.state();

        assertThat(elect(ElectLeaders.Kind.UNCLEAN)).isEqualTo(before);
    }

    @Test
    void uncleanElectionRevivesAPartitionWhoseCandidatesAreGoneAndTheyFollowWhenTheyReturn() {
        orders.produce(Acks.ALL, "paid");
        cluster.runFor(500);
        c.stop();
        cluster.runFor(50);
        b.stop();
        cluster.runFor(50);
        orders.produce(Acks.LEADER, "only on A");
        a.stop();
        c.startAndJoin();
        cluster.runFor(10_000);
        assertThat(orders.state().leader()).isEmpty();

        PartitionState elected = elect(ElectLeaders.Kind.UNCLEAN);

        assertThat(elected.isLedBy(c.id())).isTrue();
        assertThat(elected.uncleanEpoch()).hasValue(elected.leaderEpoch());
        assertThat(elected.eligible()).isEmpty();
        orders.rejoin(a, b);
        orders.produce(Acks.ALL, "shipped");
        assertThat(orders.valuesOn(a)).containsExactly("paid", "shipped");
    }

    private PartitionState elect(ElectLeaders.Kind kind) {
        PartitionName name = new PartitionName("orders", 0);
        return cluster.apply((topics, reply) -> topics.elect(kind, List.of(name), reply))
                .partition(name);
    }
}
