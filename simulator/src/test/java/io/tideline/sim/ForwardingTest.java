package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatNoException;

import io.tideline.coordinator.cluster.controller.ReplicaLimit;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.ForwardRequest;
import io.tideline.internal.ForwardResponse;
import io.tideline.loop.Reply;
import io.tideline.server.topic.ControllerRelay;
import io.tideline.server.topic.TopicOperations.NewTopic;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ForwardingTest {
    private final SimCluster cluster = SimCluster.withBrokers(3, Map.of(ReplicaLimit.SETTING.name(), "100"));
    private final SimBroker controller = cluster.broker(1);
    private final SimBroker other = cluster.broker(2);

    @Test
    void manyTopicsShareAFewTransactionsAndAreSpreadEvenly() {
        long before = revision();

        List<Outcome<MetadataImage>> created = createMany(60, 1);

        assertThat(created).allMatch(Outcome::succeeded);
        assertThat(revision() - before).isLessThan(10);
        assertThat(other.view().topics().values().stream()
                        .collect(Collectors.groupingBy(
                                topic -> topic.partitions().get(0).replicas(), Collectors.counting())))
                .isEqualTo(Map.of(List.of(1), 20L, List.of(2), 20L, List.of(3), 20L));

        before = revision();
        var deleted = IntStream.range(0, 60)
                .mapToObj(i -> ask(reply -> other.relay().deleteTopic("t" + i, reply)))
                .toList();
        deleted.forEach(outcome -> cluster.await(outcome).result());
        assertThat(revision() - before).isLessThan(10);
        assertThat(other.view().topics()).isEmpty();
        cluster.runUntil(() -> cluster.stored().deletionMarkers().isEmpty());
        assertThat(cluster.stored().orphans()).isEmpty();
        assertThat(cluster.brokers())
                .allMatch(broker -> broker.process().logs().stored().isEmpty());
    }

    @Test
    void replicaLimitCountsTheTopicsOfTheSameTransaction() {
        List<Outcome<MetadataImage>> created = createMany(103, 3);

        assertThat(created.subList(0, 100)).allMatch(Outcome::succeeded);
        assertThat(created.subList(100, 103))
                .allMatch(outcome -> outcome.failure().code() == ErrorCode.INVALID_PARTITION_COUNT);
    }

    @Test
    void changesOfOneTopicKeepTheirOrder() {
        var outcomes = List.of(
                ask(reply -> other.relay().createTopic(topic("t", 1), reply)),
                ask(reply -> other.relay().alterTopic("t", Map.of("retention.ms", "5000"), Set.of(), reply)),
                ask(reply -> other.relay().growTopic("t", 2, List.of(), reply)));
        Outcome<MetadataImage> again = ask(reply -> other.relay().createTopic(topic("t", 1), reply));

        outcomes.forEach(outcome -> cluster.await(outcome).result());
        assertThat(cluster.await(again).failure().code()).isEqualTo(ErrorCode.TOPIC_ALREADY_EXISTS);
        assertThat(other.view().topic("t").settings()).containsEntry("retention.ms", "5000");
        assertThat(other.view().topic("t").partitions()).hasSize(2);
    }

    @Test
    void changesWhoseResponseDiesWithTheControllerSucceed() {
        createMany(2, 3);
        controller.mute(other);
        var outcomes = List.of(
                ask(reply -> other.relay().createTopic(topic("new", 3), reply)),
                ask(reply -> other.relay().growTopic("t0", 2, List.of(), reply)),
                ask(reply -> other.relay().deleteTopic("t1", reply)));
        cluster.runUntil(() -> !cluster.stored().topics().containsKey("t1"));
        TopicImage created = cluster.stored().topic("new");
        assertThat(outcomes).noneMatch(Outcome::isDone);

        controller.kill();

        outcomes.forEach(outcome -> cluster.await(outcome).result());
        assertThat(cluster.stored().topic("new").id()).isEqualTo(created.id());
    }

    @Test
    void deletionOfATopicThatTheSenderHasNotSeenSparesALaterNamesake() {
        other.cutFromZooKeeper();
        cluster.createTopic("t", 1, 1, Map.of());
        controller.mute(other);
        Outcome<MetadataImage> deletion = ask(reply -> other.relay().deleteTopic("t", reply));
        cluster.runUntil(() -> cluster.stored().topics().isEmpty());
        cluster.createTopic("t", 1, 1, Map.of());

        other.reconnectToZooKeeper();
        controller.kill();

        cluster.await(deletion);
        assertThat(cluster.stored().topics()).containsKey("t");
        assertThat(deletion.failure().isOutcomeUnknown()).isTrue();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void attemptsThatArriveAfterTheirRepetitionChangeNothing(boolean controllerChanges) {
        createMany(2, 3);
        List<ForwardRequest> late = new ArrayList<>();
        cluster.network().divertNextForward(late::add);
        List.of(
                        ask(reply -> other.relay().deleteTopic("t0", reply)),
                        ask(reply -> other.relay().alterTopic("t1", Map.of("retention.ms", "5000"), Set.of(), reply)))
                .forEach(outcome -> cluster.await(outcome).result());
        cluster.createTopic("t0", 1, 3, Map.of());
        cluster.await(ask(reply -> controller.relay().alterTopic("t1", Map.of(), Set.of("retention.ms"), reply)))
                .result();
        if (controllerChanges) {
            controller.kill();
            cluster.runUntil(() ->
                    cluster.stored().controller().filter(now -> now.id() != 1).isPresent());
            cluster.runFor(100);
        }

        SimBroker receiver =
                cluster.broker(cluster.stored().controller().orElseThrow().id());
        List<ForwardResponse> responses = new ArrayList<>();
        receiver.process().broker().forwardedChanges().serve(late.get(0), SimBroker.CLIENT, responses::add);

        cluster.runUntil(() -> !responses.isEmpty());
        assertThat(responses.get(0).getErrorsCount()).isEqualTo(2);
        assertThat(cluster.stored().topics()).containsKey("t0");
        assertThat(cluster.stored().topic("t1").settings()).isEmpty();
    }

    @Test
    void repeatedDeletionThatNamesAnEarlierNamesakeClaimsNoSuccess() {
        createMany(1, 1);
        other.cutFromZooKeeper();
        cluster.await(ask(reply -> controller.relay().deleteTopic("t0", reply))).result();
        cluster.await(ask(reply -> controller.relay().createTopic(topic("t0", 1), reply)))
                .result();
        controller.kill();
        Outcome<MetadataImage> deletion = ask(reply -> other.relay().deleteTopic("t0", reply));
        cluster.runFor(10);

        other.reconnectToZooKeeper();

        cluster.await(deletion);
        assertThat(cluster.stored().topics()).containsKey("t0");
        assertThat(deletion.failure().isOutcomeUnknown()).isTrue();
    }

    @Test
    @Tag("full")
    void controllerStoresWaitingDeletionsBeforeItRemovesItsOwnMarkers() {
        // Long names make the deletions need several transactions.
        var large = SimCluster.withBrokers(1);
        ControllerRelay relay = large.broker(1).relay();
        List<String> names =
                IntStream.range(0, 2_000).mapToObj(i -> "t".repeat(200) + i).toList();
        names.stream()
                .map(name -> ask(reply -> relay.createTopic(topic(name, 1), reply)))
                .toList()
                .forEach(large::await);

        names.forEach(name -> ask(reply -> relay.deleteTopic(name, reply)));

        large.runUntil(() -> {
            MetadataImage seen = large.broker(1).view();
            return seen.topics().size() + seen.deletionMarkers().size() < names.size();
        });
        assertThat(large.broker(1).view().topics().size()).isZero();
        large.runUntil(() -> large.broker(1).view().deletionMarkers().isEmpty());
    }

    @Test
    void changeThatMeetsADeadControllerGoesToTheNext() {
        controller.kill();

        MetadataImage after = cluster.await(
                        ask(reply -> cluster.broker(3).relay().createTopic(topic("t", 2), reply)))
                .result();

        assertThat(after.topic("t").partitions()).hasSize(1);
    }

    @Test
    void changeThatTheControllerCannotBeginInTimeIsNeverMade() {
        controller.cutFromZooKeeper();
        cluster.runFor(100);
        long start = cluster.nowMs();

        Outcome<MetadataImage> late =
                cluster.await(ask(reply -> other.relay().within(500).createTopic(topic("t", 1), reply)));

        assertThat(cluster.nowMs() - start).isLessThanOrEqualTo(501);
        assertThat(late.failure().isOutcomeUnknown()).isFalse();
        controller.reconnectToZooKeeper();
        cluster.runFor(2_000);
        cluster.await(ask(reply -> other.relay().createTopic(topic("t", 1), reply)))
                .result();
    }

    @Test
    void requestEndsWithinItsTimeoutWhenTheControllerIsSilent() {
        other.mute(controller);
        long start = cluster.nowMs();

        Outcome<MetadataImage> lost =
                cluster.await(ask(reply -> other.relay().within(300).createTopic(topic("t", 1), reply)));

        assertThat(cluster.nowMs() - start).isBetween(300L, 301L);
        assertThat(lost.failure().code()).isEqualTo(ErrorCode.TIMED_OUT);
        assertThat(lost.failure().isOutcomeUnknown()).isTrue();
    }

    @Test
    @Tag("full")
    void answersAreTrueAndNewTopicsLoseNothingUnderRandomFaults() {
        for (long seed = 1; seed <= Long.getLong("sim.seeds", 30); seed++) {
            assertThatNoException()
                    .isThrownBy(new Simulation(seed, scenario -> List.of(new TopicsWorkload(scenario)))::run);
        }
    }

    private List<Outcome<MetadataImage>> createMany(int count, int replicas) {
        var outcomes = IntStream.range(0, count)
                .mapToObj(i -> ask(reply -> other.relay().createTopic(topic("t" + i, replicas), reply)))
                .toList();
        outcomes.forEach(cluster::await);
        return outcomes;
    }

    private long revision() {
        return cluster.stored().revision().value().number();
    }

    private static NewTopic topic(String name, int replicas) {
        return new NewTopic(name, OptionalInt.of(1), OptionalInt.of(replicas), Map.of());
    }

    private static Outcome<MetadataImage> ask(Consumer<Reply<MetadataImage>> request) {
        return Outcome.of(request);
    }
}
