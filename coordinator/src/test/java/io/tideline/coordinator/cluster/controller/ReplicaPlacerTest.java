package io.tideline.coordinator.cluster.controller;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.TopicId;
import io.tideline.replication.state.PartitionState;
import java.util.ArrayList;
import java.util.List;
import java.util.LongSummaryStatistics;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReplicaPlacerTest {
    @Test
    void theReplicaLimitCountsWhatABrokerHasAndOnlyForBrokersThatGetMore() {
        var limit = new ReplicaLimit(2);
        var onOne = PartitionState.initial(List.of(1), 1);
        var existing = ReplicaCounts.of(List.of(
                new TopicImage("t", new TopicId(1, 1), 0, Map.of(), List.of(onOne, onOne, onOne), Optional.empty())));

        assertThatNoException().isThrownBy(() -> limit.check(List.of(List.of(2, 3), List.of(3, 2)), existing));
        assertThatThrownBy(() -> limit.check(List.of(List.of(2, 1)), existing))
                .hasMessageContainingAll("broker 1 a total of 4", "max.broker.partitions is 2");
    }

    @Test
    void leadersAndReplicasOfATopicAreSpreadEvenly() {
        for (int size = 1; size <= 7; size++) {
            List<Integer> brokers = IntStream.rangeClosed(1, size).boxed().toList();
            for (int factor = 1; factor <= size; factor++) {
                for (int partitions = 1; partitions <= 30; partitions++) {
                    List<List<Integer>> placed =
                            ReplicaPlacer.place(partitions, factor, brokers, Racks.NONE, ReplicaCounts.of(List.of()));

                    for (List<Integer> replicas : placed) {
                        assertThat(replicas).hasSize(factor).doesNotHaveDuplicates();
                    }
                    assertThat(spread(placed.stream().map(replicas -> replicas.get(0)), brokers))
                            .isLessThanOrEqualTo(1);
                    assertThat(spread(placed.stream().flatMap(List::stream), brokers))
                            .as("%s", placed)
                            .isLessThanOrEqualTo(2);
                }
            }
        }
    }

    @Test
    void manySmallTopicsAreSpreadEvenlyToo() {
        List<Integer> brokers = List.of(1, 2, 3, 4);
        List<TopicImage> topics = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            List<Integer> replicas = ReplicaPlacer.place(1, 2, brokers, Racks.NONE, ReplicaCounts.of(topics))
                    .get(0);
            topics.add(new TopicImage(
                    "t" + i,
                    new TopicId(1, i),
                    0,
                    Map.of(),
                    List.of(PartitionState.initial(replicas, 1)),
                    Optional.empty()));
        }

        List<List<Integer>> placed = topics.stream()
                .map(topic -> topic.partitions().get(0).replicas())
                .toList();
        assertThat(spread(placed.stream().map(replicas -> replicas.get(0)), brokers))
                .isZero();
        assertThat(spread(placed.stream().flatMap(List::stream), brokers)).isLessThanOrEqualTo(2);
    }

    @Test
    void deadBrokersPartitionsGoToAllTheOthers() {
        List<List<Integer>> placed =
                ReplicaPlacer.place(12, 3, List.of(1, 2, 3), Racks.NONE, ReplicaCounts.of(List.of()));

        assertThat(placed.stream().filter(replicas -> replicas.get(0) == 1).map(replicas -> replicas.get(1)))
                .containsExactlyInAnyOrder(2, 2, 3, 3);
    }

    private static long spread(Stream<Integer> uses, List<Integer> brokers) {
        Map<Integer, Long> counts = uses.collect(groupingBy(broker -> broker, counting()));
        LongSummaryStatistics statistics = brokers.stream()
                .mapToLong(broker -> counts.getOrDefault(broker, 0L))
                .summaryStatistics();
        return statistics.getMax() - statistics.getMin();
    }
}
