package io.tideline.coordinator.cluster.controller;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.state.PartitionState;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ReassignmentPlannerTest {
    private static final Racks TWO_IN_EACH = new Racks(Map.of(1, "a", 2, "a", 3, "b", 4, "b", 5, "c", 6, "c"));

    private final Random random = new Random(1);
    private final List<TopicImage> topics = new ArrayList<>();

    @Test
    void aNewBrokerGetsItsShareAndNothingElseIsCopied() {
        create(12, 3, upTo(3), Racks.NONE);
        create(24, 3, upTo(3), Racks.NONE);

        long copied = apply(planner(upTo(4), Racks.NONE).rebalance());

        assertThat(copied).isEqualTo(27);
        assertThat(counts(replicas().flatMap(List::stream), upTo(4))).containsOnly(27);
        assertThat(counts(replicas().map(list -> list.get(0)), upTo(4))).containsOnly(9);
    }

    @Test
    void anyClusterEndsUpEvenAndASecondPlanIsEmpty() {
        for (int round = 0; round < 200; round++) {
            topics.clear();
            int before = 3 + random.nextInt(3);
            List<Integer> brokers = upTo(before + random.nextInt(4));
            for (int topic = random.nextInt(12); topic >= 0; topic--) {
                create(1 + random.nextInt(20), 1 + random.nextInt(3), upTo(before), Racks.NONE);
            }

            apply(planner(brokers, Racks.NONE).rebalance());

            List<Integer> held = counts(replicas().flatMap(List::stream), brokers);
            assertThat(Collections.max(held) - Collections.min(held)).isLessThanOrEqualTo(1);
            assertThat(replicas()).allSatisfy(list -> assertThat(list).doesNotHaveDuplicates());
            assertThat(planner(brokers, Racks.NONE).rebalance()).isEmpty();
        }
    }

    @Test
    void racksAreSharedOnlyWhenTheyMustBe() {
        create(30, 3, upTo(6), TWO_IN_EACH);
        assertThat(planner(upTo(6), TWO_IN_EACH).rebalance()).isEmpty();
        create(30, 3, upTo(4), TWO_IN_EACH);

        apply(planner(upTo(6), TWO_IN_EACH).rebalance());

        assertThat(replicas())
                .allSatisfy(list ->
                        assertThat(list).map(TWO_IN_EACH.byBroker()::get).doesNotHaveDuplicates());
        assertThat(counts(replicas().flatMap(List::stream), upTo(6))).containsOnly(30);
    }

    @Test
    void evacuationCopiesOnlyWhatThatBrokerHeld() {
        create(20, 3, upTo(5), Racks.NONE);

        long copied = apply(planner(upTo(5), Racks.NONE).evacuate(5));

        assertThat(copied).isEqualTo(12);
        assertThat(replicas()).allSatisfy(list -> assertThat(list).hasSize(3).doesNotContain(5));
    }

    @Test
    void evacuationNeedsSomewhereToGo() {
        create(1, 3, upTo(3), Racks.NONE);

        assertThatThrownBy(() -> planner(upTo(3), Racks.NONE).evacuate(3))
                .hasMessageContaining("needs 3 replicas, but only brokers [1, 2]");
    }

    @Test
    void aBrokerThatIsDownKeepsItsReplicasUnlessItIsRetired() {
        create(8, 2, upTo(4), Racks.NONE);

        assertThat(planner(upTo(3), Racks.NONE).rebalance()).isEmpty();
        apply(new ReassignmentPlanner(topics, upTo(3), Set.of(4), Racks.NONE).rebalance());

        assertThat(replicas().flatMap(List::stream)).hasSize(16).doesNotContain(4);
    }

    @Test
    void theReplicationFactorChangesUnderTheSameLeaders() {
        create(6, 1, upTo(3), Racks.NONE);
        List<Integer> leaders = replicas().map(list -> list.get(0)).toList();

        for (int factor : List.of(3, 2)) {
            apply(planner(upTo(3), Racks.NONE).replicate("t0", factor));

            assertThat(replicas())
                    .allSatisfy(list -> assertThat(list).hasSize(factor).doesNotHaveDuplicates());
            assertThat(replicas().map(list -> list.get(0))).isEqualTo(leaders);
        }
    }

    private ReassignmentPlanner planner(List<Integer> brokers, Racks racks) {
        return new ReassignmentPlanner(topics, brokers, Set.of(), racks);
    }

    private void create(int partitions, int factor, List<Integer> brokers, Racks racks) {
        topics.add(topic(
                "t" + topics.size(),
                ReplicaPlacer.place(partitions, factor, brokers, racks, ReplicaCounts.of(topics))));
    }

    private TopicImage topic(String name, List<List<Integer>> replicas) {
        List<PartitionState> states =
                replicas.stream().map(list -> PartitionState.initial(list, 2)).toList();
        return new TopicImage(name, TopicId.random(random), 0, Map.of(), states, Optional.empty());
    }

    /** Returns how many replicas had to be copied. */
    private long apply(Map<PartitionName, List<Integer>> plan) {
        long copied = 0;
        for (int i = 0; i < topics.size(); i++) {
            TopicImage topic = topics.get(i);
            List<List<Integer>> after = new ArrayList<>();
            for (PartitionState state : topic.partitions()) {
                List<Integer> target = plan.getOrDefault(topic.partitionName(after.size()), state.replicas());
                copied += target.stream()
                        .filter(id -> !state.replicas().contains(id))
                        .count();
                after.add(target);
            }
            topics.set(i, topic(topic.name(), after));
        }
        return copied;
    }

    private Stream<List<Integer>> replicas() {
        return topics.stream().flatMap(topic -> topic.partitions().stream()).map(PartitionState::replicas);
    }

    private static List<Integer> counts(Stream<Integer> held, List<Integer> brokers) {
        List<Integer> all = held.toList();
        return brokers.stream()
                .map(broker -> Collections.frequency(all, broker))
                .toList();
    }

    private static List<Integer> upTo(int last) {
        return IntStream.rangeClosed(1, last).boxed().toList();
    }
}
