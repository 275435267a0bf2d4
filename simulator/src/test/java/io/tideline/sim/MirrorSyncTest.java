package io.tideline.sim;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.internal.MirrorPeerResponse;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.replication.Acks;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.mirror.source.SourceAcls;
import io.tideline.server.mirror.source.SourceCommits;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceGroup;
import io.tideline.server.mirror.sync.SyncStatus;
import io.tideline.testing.TestBatches;
import io.tideline.v1.MirrorGroup;
import io.tideline.v1.PlanMirrorResponse;
import io.tideline.v1.PromoteMirrorRequest;
import io.tideline.v1.PromoteMirrorResponse;
import io.tideline.v1.VerifyMirrorRequest;
import io.tideline.v1.VerifyMirrorResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What the controller copies beside the records, and its plans and verifications. */
class MirrorSyncTest {
    private static final String GROUP = "billing";
    private static final PartitionName ORDERS = new PartitionName("orders", 0);
    private static final Acl READ_OF_ALL = readOf(AccessResource.topic(Acl.ANY), Acl.ANY);

    private final SimCluster cluster = SimCluster.withBrokers(
            3,
            Map.of(
                    "offsets.topic.num.partitions", "1",
                    "authorizer.class.name", "kafka.security.authorizer.AclAuthorizer"));
    private final SimSource source = cluster.source();
    private final SimPartition orders = cluster.partition("orders", 0);
    private SimSourceLog log = source.createTopic("orders", 1, 3, Map.of()).get(0);

    @Test
    void topicsPartitionsAndSettingsFollowTheSourceUntilThePromotion() {
        mirror();
        source.createTopic("later", 2, 5, Map.of("cleanup.policy", "compact"));
        source.addPartition("orders");
        source.settingsOf("orders").put("retention.bytes", "4096");
        cluster.runFor(10_000);

        assertThat(cluster.stored().topic("later").partitions())
                .hasSize(2)
                .allMatch(state -> state.replicas().size() == 3);
        assertThat(cluster.stored().topic("later").settings()).containsEntry("cleanup.policy", "compact");
        assertThat(cluster.stored().topic("orders").partitions()).hasSize(2);
        assertThat(cluster.stored().topic("orders").settings()).containsEntry("retention.bytes", "4096");

        source.settingsOf("orders").remove("retention.bytes");
        assertThat(promote("").getObstaclesList()).isEmpty();
        source.settingsOf("orders").put("retention.ms", "1");
        source.createTopic("too-late", 1, 3, Map.of());
        cluster.runFor(20_000);

        assertThat(cluster.stored().topic("orders").settings()).containsOnly(entry("retention.ms", "-1"));
        assertThat(cluster.stored().topics()).doesNotContainKey("too-late");
    }

    @Test
    void namesakeOfASourceTopicIsLeftAloneAndReported() {
        mirror();
        cluster.createTopic("own", 1, 3, Map.of());
        source.createTopic("own", 4, 3, Map.of());
        cluster.runFor(5_000);

        assertThat(cluster.stored().topic("own").partitions()).hasSize(1);
        assertThat(status().problems()).singleElement().asString().contains("'own'", "exists here");
        assertThat(promote("").getObstaclesList())
                .singleElement()
                .asString()
                .contains("topic 'own' has no copy", "--topics");
        assertThat(promote("orders").getPromotedList()).containsExactly("orders");
    }

    @Test
    void topicMadeAgainAtTheSourceGivesTheCopyNeitherSettingsNorOffsets() {
        log.write("a", "b");
        source.commit(GROUP, ORDERS, 2, 0);
        mirror();
        source.createTopic("orders", 3, 3, Map.of("retention.ms", "1"));
        source.commit(GROUP, ORDERS, 0, 0);
        cluster.runFor(20_000);

        assertThat(cluster.stored().topic("orders").settings()).containsOnly(entry("retention.ms", "-1"));
        assertThat(stored().offset()).isEqualTo(2);
    }

    @Test
    void offsetIsCopiedOnlyOnceTheCopyHasReachedIt() {
        log.elect(7);
        log.write("a");
        source.commit(GROUP, ORDERS, 1, 7);
        mirror();
        source.limitFetchesTo(0);
        log.write("b");
        source.commit(GROUP, ORDERS, 2, 7);
        cluster.runFor(5_000);
        assertThat(stored().offset()).isEqualTo(1);

        source.limitFetchesTo(1_000);
        cluster.runFor(3_000);
        assertThat(stored().offset()).isEqualTo(2);
        assertThat(stored().leaderEpoch()).hasValue(7);
        assertThat(orders.state().leaderEpoch()).isGreaterThan(7);
    }

    @Test
    void offsetFollowsAResetAtTheSourceButNeverUndoesProgressHere() {
        log.write("a", "b", "c");
        source.commit(GROUP, ORDERS, 2, 0);
        mirror();
        source.commit(GROUP, ORDERS, 1, 0);
        cluster.runFor(3_000);
        assertThat(stored().offset()).isEqualTo(1);

        cluster.resultOf(Outcome.<String>of(reply ->
                coordinator().commit(GROUP, MemberIdentity.OUTSIDER, List.of(new OffsetCommit(ORDERS, 3, "")), reply)));
        cluster.runFor(70_000);
        assertThat(promote("").getObstaclesList()).isEmpty();
        assertThat(stored().offset()).isEqualTo(3);
    }

    @Test
    void groupThatIsResetHereIsNotMovedForwardAgain() {
        log.write("a", "b", "c");
        source.commit(GROUP, ORDERS, 3, 0);
        mirror();

        cluster.resultOf(Outcome.<String>of(reply ->
                coordinator().commit(GROUP, MemberIdentity.OUTSIDER, List.of(new OffsetCommit(ORDERS, 1, "")), reply)));
        cluster.runFor(70_000);

        assertThat(promote("").getObstaclesList()).isEmpty();
        assertThat(stored().offset()).isEqualTo(1);
    }

    @ParameterizedTest
    @ValueSource(longs = {1, 3})
    void newControllerLeavesACommitHereAloneUntilTheSourceCommitsAgain(long here) {
        log.write("a", "b", "c");
        source.commit(GROUP, ORDERS, 2, 0);
        mirror();
        cluster.resultOf(Outcome.<String>of(reply -> coordinator()
                .commit(GROUP, MemberIdentity.OUTSIDER, List.of(new OffsetCommit(ORDERS, here, "")), reply)));

        SimBroker first = cluster.controller();
        first.kill();
        first.startAndJoin();
        cluster.runFor(30_000);
        assertThat(stored().offset()).isEqualTo(here);

        source.commit(GROUP, ORDERS, 0, 0);
        cluster.runFor(3_000);
        assertThat(stored().offset()).isZero();
    }

    @Test
    void promotionWaitsForAnOffsetInATransactionAndCopiesTheLastOne() {
        log.write("a", "b");
        mirror();
        source.setGroup(
                new SourceGroup(GROUP, SourceGroup.Kind.CONSUMER, true), new SourceCommits(Map.of(), Set.of(ORDERS)));

        assertThat(promote("").getObstaclesList()).singleElement().asString().contains(GROUP, "open transaction");
        assertThat(status().groups()).singleElement().returns(true, MirrorGroup::getActiveAtSource);

        source.commit(GROUP, ORDERS, 1, 0);
        cluster.runFor(3_000);
        source.commit(GROUP, ORDERS, 2, 0);
        assertThat(cluster.<List<String>>resultOf(Outcome.of(reply -> cluster.controller()
                        .core()
                        .mirrors()
                        .sync()
                        .finalCopy(SimCluster.MIRROR, Set.of("orders"), reply))))
                .isEmpty();
        assertThat(stored().offset()).isEqualTo(2);
        assertThat(status().groups()).singleElement().returns(false, MirrorGroup::getActiveAtSource);
    }

    @Test
    void groupThatLeavesTheSourceCountsAsActiveUntilItsLastOffsetIsHere() {
        log.write("a");
        source.setGroup(
                new SourceGroup(GROUP, SourceGroup.Kind.CONSUMER, true),
                new SourceCommits(Map.of(ORDERS, new SourceCommits.Commit(1, 0, "")), Set.of()));
        mirror();
        source.limitFetchesTo(0);
        log.write("b");
        source.commit(GROUP, ORDERS, 2, 0);
        cluster.runFor(10_000);
        assertThat(status().groups()).singleElement().returns(true, MirrorGroup::getActiveAtSource);

        source.limitFetchesTo(1_000);
        cluster.runUntil(() -> !status().groups().get(0).getActiveAtSource());
        assertThat(stored().offset()).isEqualTo(2);
    }

    @Test
    void offsetThatIsWrongAtTheSourceHoldsUpNoPromotionAndHangsNoConsumer() {
        log.write("a");
        source.commit(GROUP, ORDERS, 50, 1_000_000);
        mirror();

        assertThat(promote("").getObstaclesList()).isEmpty();
        assertThat(stored().offset()).isEqualTo(50);
        assertThat(stored().leaderEpoch()).isEmpty();
    }

    @Test
    void delayedRequestDoesNotUndoALaterOne() {
        log.write("a", "b");
        source.commit(GROUP, ORDERS, 2, 0);
        mirror();
        var delayed = MirrorPeerRequest.newBuilder()
                .setClusterId(cluster.stored().clusterId())
                .setMirror(SimCluster.MIRROR);
        delayed.getStoreOffsetsBuilder()
                .setControllerEpoch(cluster.stored().controllerNode().epoch())
                .addOffsetsBuilder()
                .setGroup(GROUP)
                .setTopic("orders")
                .setTopicId(cluster.stored().topic("orders").id().toString())
                .setOffset(1);

        MirrorPeerResponse response = cluster.resultOf(
                Outcome.of(reply -> offsetsLeader().core().mirrors().peers().onRequest(delayed.build(), reply::ok)));

        assertThat(response.getRefusedGroupsMap()).containsOnlyKeys(GROUP);
        assertThat(stored().offset()).isEqualTo(2);
    }

    @Test
    void rightThatTheSourceRevokesWhileControllersChangeIsRevokedHere() {
        Acl own = readOf(AccessResource.topic("orders"), "own");
        Acl revoked = readOf(AccessResource.topic("orders"), "revoked");
        cluster.apply((topics, reply) -> topics.changeAccess(AccessChange.ofAcls(List.of(own), List.of()), reply));
        source.setAcls(own, revoked);
        mirror();
        assertThat(cluster.stored().access().acls()).containsOnly(own, revoked);

        SimBroker first = cluster.controller();
        first.kill();
        source.setAcls();
        first.startAndJoin();
        cluster.runFor(30_000);

        assertThat(cluster.stored().access().acls()).containsOnly(own);
    }

    @Test
    void clientsThatHaveMovedKeepTheirRightsWhenTheSourceIsTidiedUp() {
        source.createTopic("refunds", 1, 3, Map.of());
        Acl ofMoved = readOf(AccessResource.topic("orders"), "shop");
        Acl ofGroup = readOf(AccessResource.group(GROUP), "shop");
        source.setAcls(ofMoved, ofGroup, readOf(AccessResource.topic("refunds"), "shop"));
        mirror();
        assertThat(promote("orders").getPromotedList()).containsExactly("orders");

        source.setAcls();
        cluster.runFor(10_000);

        assertThat(cluster.stored().access().acls()).containsOnly(ofMoved, ofGroup);
    }

    @Test
    void denialThatCannotBeStatedHereIsAProblemThatHoldsUpNothingElse() {
        var denial = new SourceAcls.Unsupported("deny Group:interns", true);
        source.setAcls(new SourceAcls(true, Set.of(READ_OF_ALL), List.of(denial)));
        mirror();
        assertThat(status().problems()).singleElement().asString().contains("deny Group:interns");
        assertThat(status().complete()).isTrue();
        assertThat(promote("orders").getPromotedList()).containsExactly("orders");

        source.setAcls(READ_OF_ALL);
        cluster.runFor(10_000);
        assertThat(status().problems()).isEmpty();
    }

    @Test
    void denialIsHereBeforeItsTopic() {
        source.setAcls(READ_OF_ALL);
        mirror();

        source.setAcls(READ_OF_ALL, denialOf("salaries"));
        source.createTopic("salaries", 1, 3, Map.of());
        cluster.runUntil(() -> cluster.stored().topics().containsKey("salaries"));

        assertThat(cluster.stored().access().acls()).contains(denialOf("salaries"));
    }

    @Test
    void copyOfADeletedTopicKeepsItsDenial() {
        source.createTopic("salaries", 1, 3, Map.of());
        source.setAcls(READ_OF_ALL, denialOf("orders"), denialOf("salaries"));
        mirror();

        source.deleteTopic("salaries");
        source.setAcls(READ_OF_ALL);
        cluster.runFor(10_000);

        assertThat(cluster.stored().access().acls()).containsOnly(READ_OF_ALL, denialOf("salaries"));
    }

    @Test
    void denialStaysBesideARightThatIsKeptForAPromotedTopic() {
        source.createTopic("salaries", 1, 3, Map.of());
        source.setAcls(READ_OF_ALL, denialOf("salaries"));
        mirror();
        assertThat(promote("orders").getPromotedList()).containsExactly("orders");

        source.setAcls();
        cluster.runFor(10_000);

        assertThat(cluster.stored().access().acls()).containsOnly(READ_OF_ALL, denialOf("salaries"));
    }

    @Test
    void rightDoesNotReachAPromotedTopicWithoutItsDenial() {
        source.createTopic("refunds", 1, 3, Map.of());
        mirror();
        assertThat(promote("orders").getPromotedList()).containsExactly("orders");

        Acl ofRefunds = readOf(AccessResource.topic("refunds"), "shop");
        source.setAcls(READ_OF_ALL, denialOf("orders"), ofRefunds);
        cluster.runFor(10_000);

        assertThat(cluster.stored().access().acls()).containsOnly(ofRefunds);
    }

    @Test
    void planCountsWhatWouldBeCopiedAndChangesNothing() {
        log.write("gone", "a", "b");
        log.trim(1);
        source.commit(GROUP, ORDERS, 2, 0);
        source.settingsOf("orders").put("remote.storage.enable", "true");
        source.setAcls(readOf(AccessResource.topic("orders"), "shop"), readOf(AccessResource.topic("other"), "shop"));
        source.createTopic("other", 1, 3, Map.of());
        long bytes = log.batches().stream().mapToLong(BatchView::sizeInBytes).sum();

        PlanMirrorResponse plan = plan("ord.*", Optional.empty());

        assertThat(plan.getTopicsList())
                .containsExactly(PlanMirrorResponse.Topic.newBuilder()
                        .setName("orders")
                        .setPartitions(1)
                        .setReplicationFactor(3)
                        .setRecords(2)
                        .setBytes(bytes)
                        .build());
        assertThat(plan.getGroupsList()).extracting(MirrorGroup::getId).containsExactly(GROUP);
        assertThat(plan.getAcls()).isEqualTo(1);
        assertThat(plan.getDiskNeededBytes()).isEqualTo(3 * bytes);
        assertThat(plan.getObstaclesList()).isEmpty();
        assertThat(plan.getWarningsList())
                .anyMatch(warning -> warning.contains("remote.storage.enable=true of orders"));
        assertThat(cluster.stored().topics()).isEmpty();
        assertThat(source.connections()).isZero();
        assertThat(source.openBuffers()).isZero();
    }

    @Test
    void planNamesEachObstacle() {
        cluster.createTopic("orders", 1, 3, Map.of());
        source.createTopic("large", 1, 3, Map.of()).get(0).write("x".repeat(2 << 20));
        source.createTopic("old", 3, 3, Map.of()).forEach(each -> each.write("a"));
        source.createTopic("secret", 1, 3, Map.of());
        source.refuseFetches(new PartitionName("old", 2), SourceFetch.Cause.OLD_FORMAT);
        source.refuseFetches(new PartitionName("secret", 0), SourceFetch.Cause.NOT_AUTHORIZED);
        cluster.brokers()
                .forEach(broker -> broker.disk().setCapacity(broker.disk().usedBytes() + (1 << 20)));

        assertThat(plan("", Optional.empty()).getObstaclesList())
                .satisfiesExactlyInAnyOrder(
                        obstacle -> assertThat(obstacle).contains("exist here already: orders."),
                        obstacle -> assertThat(obstacle).contains("may not read secret."),
                        obstacle -> assertThat(obstacle).contains("older ones in old-2."),
                        obstacle -> assertThat(obstacle).contains("need 6 MiB of disk"));
    }

    @Test
    void onlyTheMirrorOfTheSameNameTakesUpACopy() {
        mirror();
        assertThat(plan("", Optional.of(SimCluster.MIRROR)).getObstaclesList()).isEmpty();
        assertThat(plan("", Optional.of("another")).getObstaclesList())
                .singleElement()
                .asString()
                .contains("orders");
    }

    @Test
    void verificationGoesThroughALongLogInStretchesAndStopsAtThePromotion() {
        IntStream.range(0, 12).forEach(i -> log.write("x".repeat(500_000)));
        mirror();
        assertThat(promote("").getObstaclesList()).isEmpty();
        cluster.resultOf(orders.send(orders.leader(), Acks.ALL, "here"));
        log.trim(3);

        assertThat(verify()).containsExactly(9L, 3L, 0L);
        cluster.runFor(60_000);
        assertThat(source.openBuffers()).isZero();
    }

    @Test
    void verificationFindsWhatTheSourceHasLostOrReplaced() {
        log.write("a", "b", "c", "d");
        mirror();
        log.electUncleanly(1);
        log.write("other");

        assertThat(verify()).containsExactly(1L, 0L, 3L);
    }

    @Test
    void verificationFindsWhatAPromotedCopyWillNeverGet() {
        log.write("a", "b");
        mirror();
        assertThat(promote("").getObstaclesList()).isEmpty();
        log.write("late", "later");

        assertThat(verify()).containsExactly(2L, 0L, 2L);
    }

    @Test
    void verificationExcusesAGapOnlyInACompactedTopic() {
        log.write("a", "b", "c");
        mirror();
        log.compact(1L);
        assertThat(verify()).containsExactly(2L, 0L, 1L);

        source.settingsOf("orders").put("cleanup.policy", "compact");
        cluster.runFor(10_000);
        assertThat(verify()).containsExactly(2L, 1L, 0L);
    }

    @Test
    void verificationFindsTheLossOfAKeysLatestValueInACompactedTopic() {
        source.settingsOf("orders").put("cleanup.policy", "compact");
        List.of("replaced", "lost").forEach(this::writeKey);
        IntStream.range(0, 6).forEach(i -> writeKey("filler" + i));
        writeKey("replaced");
        mirror();
        log.compact(0L, 1L);

        assertThat(verify()).containsExactly(7L, 1L, 1L);
    }

    private void writeKey(String key) {
        log.append(new BatchBuilder(128)
                .append(TestBatches.TIMESTAMP, key.getBytes(UTF_8), new byte[500_000], List.of())
                .build(Compression.NONE));
    }

    private void mirror() {
        cluster.createMirror();
        cluster.runFor(10_000);
    }

    private SyncStatus status() {
        return cluster.controller()
                .core()
                .mirrors()
                .sync()
                .statusOf(SimCluster.MIRROR)
                .orElseThrow();
    }

    private PromoteMirrorResponse promote(String topics) {
        var request = PromoteMirrorRequest.newBuilder()
                .setName(SimCluster.MIRROR)
                .setTopics(topics)
                .build();
        return cluster.resultOf(
                Outcome.of(reply -> cluster.controller().core().mirrors().promote(request, reply)));
    }

    private PlanMirrorResponse plan(String topics, Optional<String> name) {
        return cluster.resultOf(Outcome.of(
                reply -> cluster.controller().core().mirrors().planner().plan(SimSource.CONFIG, topics, name, reply)));
    }

    /** Returns the counts of equal, removed and different records. */
    private List<Long> verify() {
        var request =
                VerifyMirrorRequest.newBuilder().setName(SimCluster.MIRROR).setTopic("orders");
        long[] counts = new long[3];
        do {
            VerifyMirrorResponse response = cluster.resultOf(Outcome.of(
                    reply -> orders.leader().core().mirrors().verifier().verify(request.build(), reply)));
            assertThat(response.getNextOffset()).isGreaterThan(request.getFromOffset());
            counts[0] += response.getEqualRecords();
            counts[1] += response.getRemovedRecords();
            counts[2] += response.getDifferentRecords();
            request.setFromOffset(response.getNextOffset())
                    .setEndOffset(response.getEndOffset())
                    .setContinuation(response.getContinuation());
        } while (request.getFromOffset() < request.getEndOffset());
        return LongStream.of(counts).boxed().toList();
    }

    private SimBroker offsetsLeader() {
        return cluster.partition(TopicNames.OFFSETS, 0).leader();
    }

    private GroupOperations coordinator() {
        return offsetsLeader().core().groups();
    }

    private StoredOffset stored() {
        return cluster.<FetchedOffsets>resultOf(Outcome.of(
                        reply -> coordinator().fetch(GROUP, MemberIdentity.OUTSIDER, Optional.empty(), reply)))
                .offsets()
                .get(ORDERS);
    }

    private static Acl denialOf(String topic) {
        return new Acl(AccessResource.topic(topic), false, Acl.USER + "eve", Acl.ANY, AccessOperation.READ, true);
    }

    private static Acl readOf(AccessResource resource, String user) {
        return new Acl(resource, false, Acl.USER + user, Acl.ANY, AccessOperation.READ, false);
    }
}
