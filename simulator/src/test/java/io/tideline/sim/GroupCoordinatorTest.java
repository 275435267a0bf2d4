package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.image.DecommissionState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.group.classic.ClassicMemberMetadata;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.JoinGroup;
import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import io.tideline.coordinator.group.classic.JoinGroupResult;
import io.tideline.coordinator.group.classic.SyncGroup;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.coordinator.runtime.CoordinatorRuntime;
import io.tideline.log.config.LogConfig;
import io.tideline.model.PartitionName;
import io.tideline.replication.Acks;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.topic.InternalTopic;
import io.tideline.server.topic.TopicOperations.NewTopic;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** The group coordinator on its replicated partition. What one coordinator decides is tested in its own module. */
class GroupCoordinatorTest {
    private static final String OFFSETS = InternalTopic.OFFSETS.topicName();
    private static final String GROUP = "billing";
    private static final PartitionName ORDERS = new PartitionName("orders", 0);

    private final SimCluster cluster = SimCluster.withBrokers(
            3, Map.of("offsets.topic.num.partitions", "1", "group.initial.rebalance.delay.ms", "0"));
    private final SimPartition log = cluster.partition(OFFSETS, 0);

    GroupCoordinatorTest() {
        cluster.createTopic("orders", 1, 3, Map.of());
        cluster.createTopic(InternalTopic.OFFSETS);
        cluster.runFor(200);
    }

    /** G1. */
    @Test
    void successorWhoseWatermarkLagsSaysNothingUntilItHasTheLastCommit() {
        cluster.resultOf(commit(5));
        SimBroker old = log.leader();
        SimBroker successor = followers().get(0);
        SimBroker third = followers().get(1);
        Outcome<String> last = commit(9);
        cluster.runUntil(() -> log.logOn(successor).orElseThrow().endOffset() == 2);
        old.mute(successor);
        cluster.resultOf(last);

        third.mute(successor);
        old.kill();
        log.storeLeader(successor);
        cluster.runUntil(() -> log.isLedBy(successor));
        cluster.runFor(100);

        assertThat(log.logOn(successor).orElseThrow().highWatermark()).isEqualTo(1);
        cluster.assertRefused(fetch(), ErrorCode.COORDINATOR_LOADING);
        Outcome<List<GroupSummary>> listed = new Outcome<>();
        groups().list(listed);
        cluster.assertRefused(listed, ErrorCode.COORDINATOR_LOADING);
        third.unmute(successor);
        assertThat(offsets()).containsExactly(9L);
    }

    @Test
    void commitIsNeitherAckedNorShownBeforeItIsReplicated() {
        followers().get(0).mute(log.leader());
        Outcome<String> commit = commit(5);
        cluster.runFor(50);
        Outcome<FetchedOffsets> fetch = fetch();
        cluster.runFor(200);
        assertThat(List.of(commit.isDone(), fetch.isDone())).containsOnly(false);

        followers().get(0).unmute(log.leader());

        assertThat(cluster.await(commit).succeeded()).isTrue();
        assertThat(cluster.resultOf(fetch).offsets()).containsOnlyKeys(ORDERS);
    }

    /** G4. */
    @Test
    void assignmentIsToldOnceReplicatedAndOutlastsTheCoordinator() {
        MemberIdentity member = callerOf(cluster.resultOf(join()));
        followers().get(0).mute(log.leader());
        Outcome<SyncGroup.Result> sync = sync(member);
        cluster.runFor(200);
        assertThat(sync.isDone()).isFalse();
        followers().get(0).unmute(log.leader());
        ByteBuffer assignment = cluster.resultOf(sync).assignment();

        SimBroker old = log.leader();
        old.kill();
        cluster.runUntil(() -> log.hasLeaderOtherThan(old));
        assertThat(offsets()).isEmpty();

        assertThat(cluster.resultOf(sync(member)).assignment()).isEqualTo(assignment);
    }

    /** G4. */
    @Test
    void parkedJoinIsSentToTheNextCoordinator() {
        cluster.resultOf(sync(callerOf(cluster.await(join()).result())));
        Outcome<JoinGroupResult> second = join();
        cluster.runFor(200);
        assertThat(second.isDone()).isFalse();

        log.moveLeaderTo(followers().get(0));

        assertThat(second.failure().code()).isEqualTo(ErrorCode.NOT_COORDINATOR);
    }

    /** Nothing that it is asked here needs a write, so no failed write tells it. */
    @Test
    void deposedCoordinatorThatClientsStillReachStopsAnswering() {
        MemberIdentity member = callerOf(cluster.resultOf(join()));
        cluster.resultOf(sync(member));
        SimBroker old = log.leader();
        GroupOperations deposed = groups();

        old.isolate();
        cluster.runUntil(() -> log.hasLeaderOtherThan(old));
        cluster.runFor(4_000);

        Outcome<String> heartbeat = new Outcome<>();
        deposed.run(GROUP, table -> ClassicProtocol.heartbeat(table, GROUP, member), heartbeat);
        Outcome<FetchedOffsets> fetch = new Outcome<>();
        deposed.fetch(GROUP, MemberIdentity.OUTSIDER, Optional.empty(), fetch);
        Outcome<String> refusal = new Outcome<>();
        deposed.delete("unknown", refusal);
        assertThat(List.of(cluster.await(heartbeat), cluster.await(fetch), cluster.await(refusal)))
                .allMatch(outcome -> !outcome.succeeded() && outcome.failure().code() == ErrorCode.NOT_COORDINATOR);
    }

    /** G1. */
    @Test
    void fetchIsAnsweredOnlyByTheLatestCoordinatorAndWritesNothing() {
        cluster.resultOf(commit(5));
        SimBroker old = log.leader();
        GroupOperations deposed = groups();
        long askedMs = cluster.nowMs();
        assertThat(cluster.resultOf(fetchFrom(deposed)).offsets()).containsOnlyKeys(ORDERS);
        assertThat(cluster.nowMs() - askedMs).isLessThan(50);
        assertThat(log.logOn(old).orElseThrow().endOffset()).isEqualTo(1);

        SimBroker successor = followers().get(0);
        old.isolate();
        log.storeLeader(successor);
        cluster.runUntil(() -> log.isLedBy(successor));

        cluster.assertRefused(fetchFrom(deposed), ErrorCode.NOT_COORDINATOR);
    }

    @Test
    void idMayBeAsLongAsAKeyCanHold() {
        List<OffsetCommit> commits = List.of(new OffsetCommit(ORDERS, 5, ""));
        Outcome<String> longest = new Outcome<>();
        groups().commit("g".repeat(32_767), MemberIdentity.OUTSIDER, commits, longest);
        Outcome<String> tooLong = new Outcome<>();
        groups().commit("g".repeat(32_768), MemberIdentity.OUTSIDER, commits, tooLong);

        assertThat(cluster.await(longest).succeeded()).isTrue();
        cluster.assertRefused(tooLong, ErrorCode.INVALID_GROUP_ID);
    }

    @Test
    void offsetsGoWithTheirTopicAndDoNotPassToItsNamesake() {
        cluster.resultOf(commit(5));

        cluster.deleteTopic("orders");
        cluster.createTopic("orders", 1, 3, Map.of());
        cluster.runFor(200);

        assertThat(offsets()).isEmpty();
        Outcome<Boolean> exists = submit((table, reply) -> reply.ok(table.exists(GROUP)));
        assertThat(cluster.resultOf(exists)).isFalse();
    }

    @Test
    void faultCostsOnlyTheMachineWhichIsRebuiltFromTheLog() {
        cluster.resultOf(commit(5));

        Outcome<Object> faulty = submit((table, reply) -> {
            throw new IllegalStateException("a bug");
        });

        cluster.assertRefused(faulty, ErrorCode.UNAVAILABLE);
        assertThat(offsets()).containsExactly(5L);
    }

    @Test
    void clientsCannotMakeTheTopicLoseItsState() {
        Outcome<Long> trim = new Outcome<>();
        log.leader().core().partitions().trim(log.name(), OptionalLong.empty(), trim);

        assertThat(List.of(
                        cluster.await(trim),
                        cluster.await(log.send(log.leader(), Acks.ALL, "forged")),
                        cluster.change((topics, reply) -> topics.delete(OFFSETS, reply)),
                        cluster.change((topics, reply) -> topics.growTo(OFFSETS, 2, List.of(), reply))))
                .allMatch(outcome -> outcome.failure().code() == ErrorCode.INTERNAL_TOPIC);
        assertThat(List.of(
                        alter(Map.of("cleanup.policy", "compact,delete"), Set.of()),
                        alter(Map.of("delete.retention.ms", "0"), Set.of()),
                        alter(Map.of(), Set.of("cleanup.policy"))))
                .allMatch(outcome -> outcome.failure().code() == ErrorCode.INVALID_SETTING);
        assertThat(alter(Map.of("flush.messages", "1", "delete.retention.ms", "3600000"), Set.of())
                        .succeeded())
                .isTrue();
    }

    @Test
    void anInternalTopicDoesNotInheritATooShortTimeForTombstones() {
        cluster.alterSettings(SettingsOwner.ALL_BROKERS, Map.of("log.cleaner.delete.retention.ms", "0"), Set.of());

        assertThat(log.logOn(log.leader()).orElseThrow().config().compaction())
                .map(LogConfig.Compaction::tombstoneRetentionMs)
                .contains(600_000L);
    }

    @Test
    void anOperatorMayCreateAnInternalTopicWhichIsThenCompacted() {
        String name = InternalTopic.TRANSACTIONS.topicName();
        cluster.assertRefused(
                cluster.requestTopic(name, 2, 1, Map.of("cleanup.policy", "delete")), ErrorCode.INVALID_SETTING);

        cluster.assertRefused(cluster.requestTopic(name, 20_001, 3, Map.of()), ErrorCode.INVALID_PARTITION_COUNT);

        TopicImage created = cluster.createTopic(name, 2, 1, Map.of()).topic(name);

        assertThat(created.partitions()).hasSize(2);
        assertThat(created.settings()).containsEntry("cleanup.policy", "compact");
    }

    @Test
    void internalTopicIsNotCreatedWithFewerReplicas() {
        cluster.broker(3).stop();
        cluster.runFor(500);
        cluster.apply((topics, reply) -> topics.withdraw(3, Optional.of(DecommissionState.RETIRED), reply));

        Outcome<MetadataImage> creation = cluster.change(
                (topics, reply) -> topics.create(NewTopic.withDefaults(InternalTopic.TRANSACTIONS.topicName()), reply));

        assertThat(creation.failure().code()).isEqualTo(ErrorCode.INVALID_REPLICATION_FACTOR);
    }

    private List<SimBroker> followers() {
        return cluster.brokers().stream()
                .filter(broker -> !broker.equals(log.leader()))
                .toList();
    }

    private GroupOperations groups() {
        return log.leader().core().groups();
    }

    private <T> Outcome<T> submit(CoordinatorRuntime.Operation<GroupCoordinatorShard, T> operation) {
        return Outcome.of(reply -> groups().submit(GROUP, operation, reply));
    }

    @Test
    void coordinatorsThatCannotReplayTheirLogHandOverUntilOneCan() throws IOException {
        List<SimBroker> inOrderOfElection =
                log.state().replicas().stream().map(cluster::broker).toList();
        SimBroker last = inOrderOfElection.get(2);
        for (SimBroker broker : inOrderOfElection) {
            // A record with no key, which no coordinator can apply.
            log.logOn(broker)
                    .orElseThrow()
                    .appendAsLeader(TestBatches.of("unreadable"), log.state().leaderEpoch());
        }
        log.logOn(last).orElseThrow().advanceStartOffset(1);

        log.moveLeaderTo(inOrderOfElection.get(1));
        cluster.assertRefused(fetch(), ErrorCode.UNAVAILABLE);

        assertThat(cluster.runFor(5_000, () -> log.isLedBy(last))).isTrue();
        cluster.runFor(1_000);
        cluster.resultOf(commit(7));
        assertThat(offsets()).containsExactly(7L);
        cluster.runUntil(log::isFullyInSync);
        assertThat(log.state().uncleanEpoch()).isEmpty();
    }

    private Outcome<String> commit(long offset) {
        return Outcome.of(reply ->
                groups().commit(GROUP, MemberIdentity.OUTSIDER, List.of(new OffsetCommit(ORDERS, offset, "")), reply));
    }

    private Outcome<FetchedOffsets> fetch() {
        return fetchFrom(groups());
    }

    private static Outcome<FetchedOffsets> fetchFrom(GroupOperations coordinator) {
        return Outcome.of(reply -> coordinator.fetch(GROUP, MemberIdentity.OUTSIDER, Optional.empty(), reply));
    }

    /** The first answer that is not a refusal. */
    private List<Long> offsets() {
        for (int attempt = 0; attempt < 1_000; attempt++) {
            Outcome<FetchedOffsets> outcome = cluster.await(fetch());
            if (outcome.succeeded()) {
                return outcome.result().offsets().values().stream()
                        .map(StoredOffset::offset)
                        .toList();
            }
            cluster.runFor(10);
        }
        throw new AssertionError("The coordinator does not serve: " + cluster.await(fetch()));
    }

    private Outcome<JoinGroupResult> join() {
        var join = new JoinGroup(
                MemberIdentity.OUTSIDER,
                new ClassicMemberMetadata("client", "/host", 10_000, 60_000),
                "consumer",
                List.of(new JoinGroupProtocol("range", ByteBuffer.allocate(6))),
                new JoinGroup.Abilities(false, false));
        return submit((table, reply) -> ClassicProtocol.join(table, GROUP, join, reply));
    }

    private Outcome<SyncGroup.Result> sync(MemberIdentity member) {
        var sync = new SyncGroup(member, null, null, Map.of(member.memberId(), ByteBuffer.wrap(new byte[] {1, 2})));
        return submit((table, reply) -> ClassicProtocol.sync(table, GROUP, sync, reply));
    }

    private static MemberIdentity callerOf(JoinGroupResult joined) {
        var admitted = (JoinGroupResult.Admitted) joined;
        return new MemberIdentity(
                admitted.memberId(), null, admitted.generation().number());
    }

    private Outcome<MetadataImage> alter(Map<String, String> set, Set<String> unset) {
        return cluster.change((topics, reply) -> topics.alter(OFFSETS, set, unset, reply));
    }
}
