package io.tideline.client;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.TidelineException.Code;
import io.tideline.client.fake.FakeGroup;
import io.tideline.client.fake.FakePartition;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

class GroupConsumerTest extends ClientTestBase {
    private static final TopicPartition FIRST = new TopicPartition("orders", 0);
    private static final TopicPartition SECOND = new TopicPartition("orders", 1);
    private static final Duration LONG = Duration.ofMinutes(1);
    private static final String MANUAL = "enable.auto.commit=false";

    private final List<FakePartition> orders = cluster.createTopic("orders", 2);
    private final FakeGroup group = cluster.group;
    private final List<String> events = new ArrayList<>();
    private Consumer consumer;

    private class Recorder implements RebalanceListener {
        @Override
        public void onAssigned(Set<TopicPartition> partitions) {
            note("assigned", partitions);
        }

        @Override
        public void onRevoked(Set<TopicPartition> partitions) {
            note("revoked", partitions);
        }

        @Override
        public void onLost(Set<TopicPartition> partitions) {
            note("lost", partitions);
        }

        private void note(String what, Set<TopicPartition> partitions) {
            events.add(what
                    + partitions.stream()
                            .map(TopicPartition::partition)
                            .sorted()
                            .toList());
        }
    }

    private void create(String... settings) {
        Map<String, String> all = cluster.settings(settings);
        all.put("group.id", "billing");
        all.putIfAbsent("auto.offset.reset", "earliest");
        consumer = Consumer.create(all);
    }

    private void join(String... settings) {
        create(settings);
        consumer.subscribe(List.of("orders"), new Recorder());
    }

    @AfterEach
    void closeConsumer() {
        consumer.close();
    }

    private List<String> read(int count) {
        List<String> values = new ArrayList<>();
        while (values.size() < count) {
            consumer.poll(LONG).forEach(record -> values.add(new String(record.value(), UTF_8)));
        }
        return values;
    }

    private void pollIdlyUntil(BooleanSupplier condition) {
        while (!condition.getAsBoolean()) {
            assertThat(consumer.poll(Duration.ofMillis(5))).isEmpty();
        }
    }

    @Test
    void theNextReaderOfACommittedOffsetGoesBackForTheRecordsThatReplacedLostOnes() {
        create();
        consumer.assign(List.of(FIRST));
        orders.get(0).append("kept");
        orders.get(0).append("lost");
        read(2);
        consumer.close();
        orders.get(0).loseFrom(1);
        orders.get(0).append("new 1", "new 2");

        // A reader that commits without having read keeps the epoch.
        create();
        consumer.assign(List.of(FIRST));
        assertThat(consumer.position(FIRST)).isEqualTo(2);
        consumer.close();

        create();
        consumer.assign(List.of(FIRST));
        assertThat(read(1)).containsExactly("new 1", "new 2");
    }

    @Test
    void aCommitCarriesTheEpochOfTheRecordBeforeItIfThatWasRead() {
        create(MANUAL);
        consumer.assign(List.of(FIRST));
        orders.get(0).append("a", "b");
        orders.get(0).moveTo(1);
        orders.get(0).append("c");
        read(3);

        List<Integer> epochs = new ArrayList<>();
        for (long offset = 0; offset <= 4; offset++) {
            consumer.commit(Map.of(FIRST, offset));
            epochs.add(group.leaderEpochs.get(0));
        }
        assertThat(epochs).containsExactly(null, 0, 0, 1, null);

        try (Producer producer = Producer.create(cluster.settings("transactional.id=copier"))) {
            producer.beginTransaction();
            producer.sendOffsets(Map.of(FIRST, 3L), consumer.membership());
        }
        assertThat(group.leaderEpochs).containsEntry(0, 1);

        consumer.seek(FIRST, 2);
        consumer.commit();
        assertThat(group.leaderEpochs).containsEntry(0, 0);

        consumer.seek(FIRST, 3);
        consumer.commit();
        assertThat(group.leaderEpochs).isEmpty();
    }

    @Test
    void aStaticMemberIsToldWhileItsIdIsInUseAndThenJoinsAndLeavesUnderIt() {
        group.heartbeatRefusal = ErrorCode.FENCED_MEMBER;
        join("group.instance.id=host-1");
        assertThat(failureOf(() -> consumer.poll(LONG)).code()).isEqualTo(Code.JOIN_REFUSED);

        group.heartbeatRefusal = null;
        group.assign(0);
        pollIdlyUntil(() -> events.contains("assigned[0]"));
        consumer.close();

        assertThat(group.joinedAs).isEqualTo("host-1");
        assertThat(group.leftAs).isEqualTo("host-1");
    }

    /** Leaves the member with partition 0, of which it has read {@code a} and {@code b}. */
    private void joinAndRead(String... settings) {
        orders.get(0).append("a", "b");
        group.assign(0);
        join(settings);
        assertThat(read(2)).containsExactly("a", "b");
    }

    @Test
    void aWaitingPollTakesUpNewPartitionsAtTheirCommittedOffsets() {
        orders.get(1).append("done", "next");
        group.setOffset(1, 1);
        join();
        CompletableFuture.runAsync(() -> {
            await().until(() -> group.hasMember);
            group.assign(1);
        });

        assertThat(read(1)).containsExactly("next");
        assertThat(events).containsExactly("assigned[1]");
    }

    @Test
    void aRevokedPartitionIsReleasedOnlyAfterItsCommit() {
        joinAndRead();
        group.commitRefusal = ErrorCode.COORDINATOR_LOADING;
        group.assign();
        var ownedMeanwhile = CompletableFuture.supplyAsync(() -> {
            await().until(() -> group.refusedCommits.get() > 3);
            List<Integer> owned = group.owned;
            group.commitRefusal = null;
            return owned;
        });

        pollIdlyUntil(() -> group.owned.isEmpty() && events.size() == 2);

        assertThat(ownedMeanwhile.join()).containsExactly(0);
        assertThat(group.offsets()).isEqualTo(Map.of(0, 2L));
        assertThat(events).containsExactly("assigned[0]", "revoked[0]");
    }

    @Test
    void aPartitionThatStaysIsReadWhileANewOneWaitsForATransaction() {
        joinAndRead();
        orders.get(1).append("held", "back");
        group.stableFetchRefusal = ErrorCode.UNSTABLE_OFFSETS;
        group.assign(0, 1);
        pollIdlyUntil(() -> events.contains("assigned[1]"));

        orders.get(0).append("c");
        assertThat(read(1)).containsExactly("c");

        group.setOffset(1, 1);
        group.stableFetchRefusal = null;
        assertThat(read(1)).containsExactly("back");
    }

    @Test
    void anAutomaticCommitCoversOnlyWhatTheApplicationHasComeBackFrom() {
        joinAndRead("auto.commit.interval.ms=1", "max.poll.records=1");

        assertThat(consumer.committed(List.of(FIRST)).getOrDefault(FIRST, 0L)).isLessThan(2);
        pollIdlyUntil(() -> group.offsets().equals(Map.of(0, 2L)));
    }

    @Test
    void closingCommitsAndLeavesEvenAfterAnInterrupt() {
        joinAndRead();
        Thread.currentThread().interrupt();

        consumer.close();

        assertThat(Thread.interrupted()).isTrue();
        assertThat(group.offsets()).isEqualTo(Map.of(0, 2L));
        assertThat(group.hasMember).isFalse();
        assertThat(events).containsExactly("assigned[0]", "revoked[0]");
    }

    @Test
    void aRetriedCommitIsNotOvertakenAndThoseBehindItBecomeOne() {
        joinAndRead(MANUAL);
        group.commitRefusal = ErrorCode.COORDINATOR_LOADING;
        var first = consumer.commitAsync(Map.of(FIRST, 0L));
        await().until(() -> group.refusedCommits.get() > 3);
        var second = consumer.commitAsync(Map.of(FIRST, 1L));
        var third = consumer.commitAsync();
        group.commitRefusal = null;

        CompletableFuture.allOf(first, second, third).join();

        assertThat(group.commits).containsExactly(Map.of(0, 0L), Map.of(0, 2L));
        assertThat(group.commitSerials).isSorted().doesNotHaveDuplicates();
    }

    @Test
    void aCommitOutlivesItsEpochAndAFrozenCoordinator() {
        joinAndRead(MANUAL);
        cluster.broker(1).freeze();
        var commit = consumer.commitAsync();
        await().until(() -> cluster.broker(1).deferredCount() > 0);
        group.assign(0);
        cluster.coordinatorPartition().moveTo(2);

        commit.join();

        assertThat(group.offsets()).isEqualTo(Map.of(0, 2L));
        assertThat(group.joins).hasValue(1);
    }

    @Test
    @Tag("full")
    void aBlockedCallbackOfACommitDoesNotHangLaterCommitsOrClose() {
        joinAndRead("default.api.timeout.ms=2000", "socket.connection.setup.timeout.ms=2000");
        var blocked = new CompletableFuture<Void>();
        var release = new CompletableFuture<Void>();
        cluster.broker(1).freeze();
        consumer.commitAsync().whenComplete((done, failure) -> {
            blocked.complete(null);
            release.join();
        });
        cluster.broker(1).thaw();
        blocked.join();

        assertThat(failureOf(consumer::commit)).hasMessageContaining("callback blocks");
        assertThat(failureOf(consumer::close)).hasMessageContaining("callback blocks");
        assertThatThrownBy(() -> consumer.poll(Duration.ZERO)).hasMessageContaining("closed");
        release.complete(null);
    }

    @Test
    void anEvictedMemberCannotCommitAndReadsAgainFromTheLastCommit() {
        joinAndRead();
        consumer.commit(Map.of(FIRST, 1L));
        group.evict();

        assertThat(failureOf(consumer::commit).code()).isEqualTo(Code.PARTITIONS_LOST);
        assertThat(read(1)).containsExactly("b");
        assertThat(events).containsExactly("assigned[0]", "lost[0]", "assigned[0]");
    }

    @Test
    void aMembershipLapsesEvenIfThePartitionsComeBack() {
        joinAndRead(MANUAL);
        var partitions = List.of(PartitionNames.nameOf(FIRST));
        GroupMembership before = consumer.membership();
        group.evict();
        read(2);

        assertThatThrownBy(() -> before.identity().membershipFor(partitions)).hasMessageContaining("no longer");
        assertThat(consumer.membership().identity().membershipFor(partitions)).isPresent();
    }

    @Test
    void aMemberThatHearsNothingForTheSessionTimeoutLosesItsPartitions() {
        joinAndRead();
        group.sessionTimeoutMs = 100;
        group.assign(0);

        // The fake holds a heartbeat for as long as nothing changes.
        while (!events.contains("lost[0]")) {
            consumer.poll(Duration.ofMillis(5));
        }

        assertThat(group.commits).isEmpty();
    }

    @Test
    void aSessionCountsFromTheHeartbeatAndNotFromItsAnswer() {
        joinAndRead();
        await().until(() -> group.heldMs() > 500);

        group.sessionTimeoutMs = 500;
        group.assign(0, 1);
        while (events.size() < 2) {
            consumer.poll(Duration.ofMillis(5));
        }

        assertThat(events).startsWith("assigned[0]", "lost[0]");
    }

    @Test
    void aMemberThatStopsPollingLeavesUntilItPollsAgain() {
        joinAndRead("max.poll.interval.ms=400");

        await().until(() -> !group.hasMember);
        events.clear();

        assertThat(read(2)).containsExactly("a", "b");
        assertThat(events).startsWith("lost[0]", "assigned[0]");
    }

    @Test
    void aRefusalToJoinReachesPollAndTheNextPollAsksAgain() {
        group.heartbeatRefusal = ErrorCode.GROUP_FULL;
        group.assign(0);
        orders.get(0).append("a");
        join();

        assertThat(failureOf(() -> consumer.poll(LONG)).code()).isEqualTo(Code.JOIN_REFUSED);

        group.heartbeatRefusal = null;
        assertThat(read(1)).containsExactly("a");
    }

    @Test
    void aListenerMaySeekAndIfItThrowsNothingIsCommitted() {
        orders.get(0).append("a", "b", "c");
        group.setOffset(0, 1);
        group.assign(0);
        create();
        consumer.subscribe(List.of("orders"), new RebalanceListener() {
            @Override
            public void onAssigned(Set<TopicPartition> partitions) {
                consumer.seek(FIRST, consumer.position(FIRST) + 1);
            }

            @Override
            public void onRevoked(Set<TopicPartition> partitions) {
                consumer.poll(LONG);
            }
        });
        assertThat(read(1)).containsExactly("c");

        group.assign();

        assertThatThrownBy(() -> consumer.poll(LONG)).hasMessageContaining("listener may not poll");
        assertThat(consumer.assignment()).isEmpty();
        assertThat(group.commits).isEmpty();
    }

    @Test
    void aMemberMayNotCommitAnothersPartition() {
        joinAndRead(MANUAL);

        assertThat(failureOf(consumer.commitAsync(Map.of(SECOND, 0L))).code()).isEqualTo(Code.PARTITIONS_LOST);
        assertThat(failureOf(() -> consumer.commit(Map.of(FIRST, -1L))).code()).isEqualTo(Code.OFFSET_OUT_OF_RANGE);
        assertThat(group.commits).isEmpty();
    }

    @Test
    void assignUsesTheGroupsOffsetsWithoutJoining() {
        orders.get(0).append("a", "b");
        group.setOffset(0, 1);
        create();
        consumer.assign(List.of(FIRST));

        assertThat(read(1)).containsExactly("b");
        group.hasMember = true;
        assertThat(failureOf(consumer::commit).code()).isEqualTo(Code.GROUP_NOT_EMPTY);
        group.hasMember = false;
        consumer.close();

        assertThat(group.offsets()).isEqualTo(Map.of(0, 2L));
        assertThat(group.joins).hasValue(0);
    }

    @Test
    void aPausedPartitionKeepsItsPlace() {
        orders.get(0).append("a", "b");
        create("max.poll.records=1");
        consumer.assign(List.of(FIRST, SECOND));
        assertThat(read(1)).containsExactly("a");

        consumer.pause(List.of(FIRST));
        orders.get(1).append("other");

        assertThat(read(1)).containsExactly("other");
        assertThat(consumer.paused()).containsExactly(FIRST);
        consumer.resume(List.of(FIRST));
        assertThat(read(1)).containsExactly("b");
    }

    @Test
    void subscribingAndAssigningExcludeEachOther() {
        joinAndRead();
        assertThatThrownBy(() -> consumer.assign(List.of(FIRST))).hasMessageContaining("unsubscribe first");
        assertThatThrownBy(consumer::membership).hasMessageContaining("enable.auto.commit");

        consumer.unsubscribe();
        consumer.assign(List.of(FIRST));

        assertThat(consumer.position(FIRST)).isEqualTo(2);
        assertThatThrownBy(() -> consumer.subscribe(List.of("orders"))).hasMessageContaining("from assign");
        try (Consumer alone = Consumer.create(cluster.settings())) {
            assertThatThrownBy(alone::commit).hasMessageContaining("group.id");
        }
    }
}
