package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import io.micrometer.core.instrument.Gauge;
import io.tideline.coordinator.cluster.controller.AddPartitions;
import io.tideline.coordinator.cluster.controller.ReplicaLimit;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.transaction.HangingTransactionAborter;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.state.EpochOffset;
import io.tideline.log.write.AppendInfo;
import io.tideline.record.BatchView;
import io.tideline.replication.Acks;
import io.tideline.replication.ReadView;
import io.tideline.replication.state.CopyState;
import io.tideline.replication.state.ProducerIdRanges;
import io.tideline.replication.state.StateProposal;
import io.tideline.server.topic.InternalTopic;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.MirrorPartitionStatus;
import io.tideline.v1.MirrorPartitionStatus.State;
import io.tideline.v1.PromoteMirrorRequest;
import io.tideline.v1.PromoteMirrorResponse;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MirrorTest {
    private static final String METADATA_FILE = "cluster-metadata";
    private static final Map<String, String> COMPACTED =
            Map.of("cleanup.policy", "compact", "delete.retention.ms", "60000");

    private final SimCluster cluster = SimCluster.withBrokers(
            3, Map.of("offsets.topic.num.partitions", "1", "transaction.state.log.num.partitions", "1"));
    private final SimSource source = cluster.source();
    private final SimPartition orders = cluster.partition("orders", 0);
    private SimSourceLog log = source.createTopic("orders", 1, 3, Map.of()).get(0);

    @Test
    void everyReplicaHoldsTheSourcesBytesAndWritesWaitForThePromotion() {
        log.append(TestBatches.idempotent(5, 0, 0, "a", "b"));
        log.elect(3);
        log.write("gone", "c");
        log.compact(2L);
        mirror();

        cluster.brokers()
                .forEach(broker -> assertThat(orders.batchesOn(broker).stream().map(BatchView::bytes))
                        .isEqualTo(log.batches().stream().map(BatchView::bytes).toList()));
        Outcome<AppendInfo> early = orders.send(orders.leader(), Acks.ALL, "early");
        cluster.assertRefused(early, ErrorCode.UNAVAILABLE);
        assertThat(early.failure()).hasMessageContaining("mirror 'move'");

        PromoteMirrorResponse response = promote(false);
        assertThat(response.getPromotedList()).containsExactly("orders");
        assertThat(response.getWarningsList()).isEmpty();
        assertThat(write(TestBatches.of("d")).baseOffset()).isEqualTo(4);
    }

    @Test
    void leaderEpochStaysAboveTheSourcesWhoseEpochsEndWhereTheyDoThere() {
        log.elect(3);
        log.write("gone", "gone");
        log.elect(2);
        log.write("a", "b");
        log.compact(0L, 1L);
        mirror();
        log.elect(5_000);
        log.write("c");
        awaitCopy();
        log.elect(5_000);
        promote(false);
        write(TestBatches.of("d"));

        assertThat(orders.state().leaderEpoch()).isGreaterThan(log.epoch());
        ReadView view = orders.replicaOn(orders.leader()).orElseThrow().readView();
        assertThat(view.endOfEpoch(3)).contains(new EpochOffset(3, 2));
        assertThat(view.endOfEpoch(5)).contains(new EpochOffset(5, 4));
        assertThat(view.endOfEpoch(5_005)).contains(new EpochOffset(5_005, 5));
        assertThat(view.endOfEpoch(log.epoch()).orElseThrow().endOffset()).isEqualTo(5);
    }

    @Test
    void replicaThatCopiedMoreThanThePromotedLeaderDropsItForTheNewRecords() {
        log.write("a");
        mirror();
        SimBroker ahead = orders.leader();
        cluster.brokers().stream().filter(other -> !other.equals(ahead)).forEach(ahead::mute);
        log.write("only there");
        cluster.runUntil(() -> orders.logOn(ahead).orElseThrow().endOffset() == 2);
        source.setDown(true);
        ahead.kill();
        ahead.reconnect();
        cluster.runUntil(() -> orders.hasLeaderOtherThan(ahead)
                && cluster.stored()
                        .controller()
                        .filter(id -> id.id() != ahead.id())
                        .isPresent());
        cluster.runFor(1_000);

        promote(true);
        write(TestBatches.of("new"));
        orders.rejoin(ahead);

        assertThat(orders.valuesOn(ahead)).containsExactly("a", "new");
    }

    @Test
    void copyEndsOnlyWhereEveryReplicaInSyncDoes() {
        log.write("a");
        mirror();
        SimBroker leader = cluster.broker(2);
        SimBroker slow = cluster.broker(3);
        orders.moveLeaderTo(leader);
        cluster.runFor(1_000);
        slow.process().stallLoops();
        log.write("uncommitted");
        cluster.runUntil(() -> orders.logOn(leader).orElseThrow().endOffset() == 2);
        Outcome<PromoteMirrorResponse> forced = startPromotion("", true);
        cluster.runUntil(() -> !cluster.stored().topic("orders").isCopying());
        cluster.runFor(100);

        assertThat(orders.state().copy().end()).isEmpty();
        slow.process().resumeLoops();
        cluster.resultOf(forced);
        assertThat(orders.state().copy().end().orElseThrow().offset()).isEqualTo(2);
    }

    @Test
    void topicsOfADeletedMirrorCanBePromotedByForce() {
        mirror();
        cluster.resultOf(Outcome.<MetadataImage>of(
                reply -> cluster.controller().core().mirrors().delete(SimCluster.MIRROR, reply)));

        assertThat(promote(false).getObstaclesList()).singleElement().asString().contains("has been deleted");
        assertThat(promote(true).getPromotedList()).containsExactly("orders");
        assertThat(write(TestBatches.of("a")).baseOffset()).isZero();
    }

    @Test
    void sourceThatTruncatesStopsTheCopyForGood() {
        log.write("a", "lost");
        mirror();
        log.electUncleanly(1);
        log.write("other", "more");
        cluster.runUntil(() -> status().getState() == State.STATE_STOPPED);
        log.trim(3);
        failOver();

        assertThat(status().getProblem()).contains("unclean election", "up to 1");
        assertThat(orders.consume()).containsExactly("a", "lost");
        PromoteMirrorResponse refused = promote(false);
        assertThat(refused.getObstaclesList()).singleElement().asString().contains("orders-0 has stopped");
        assertThat(refused.getWorthWaiting()).isFalse();
    }

    @Test
    void sourceTopicThatIsDeletedOrMadeAgainLeavesTheCopyAsItIs() {
        log.write("a");
        mirror();
        source.deleteTopic("orders");
        cluster.runUntil(() -> status().getProblem().contains("no longer has"));
        source.createTopic("orders", 1, 3, Map.of()).get(0).write("x", "y");
        cluster.runUntil(() -> status().getProblem().contains("made again"));
        cluster.runFor(20_000);

        assertThat(orders.consume()).containsExactly("a");
        assertThat(promote(false).getWorthWaiting()).isFalse();
    }

    @Test
    void anotherClusterAtTheSourcesAddressIsNotCopied() {
        mirror();
        source.becomeAnotherCluster();
        cluster.runUntil(() -> status().getProblem().contains("cluster another"));
        cluster.runFor(1_000);
        log.write("x");
        cluster.runFor(10_000);

        assertThat(orders.consume()).isEmpty();
    }

    @Test
    void logStartFollowsTheSourceEvenInsideABatchAndRetentionHereWaits() {
        log = source.createTopic("orders", 1, 3, Map.of("retention.bytes", "1", "segment.bytes", "1024"))
                .get(0);
        log.write("old");
        log.append(TestBatches.of("dropped", "kept"));
        IntStream.range(0, 50).forEach(i -> log.write("value"));
        log.trim(2);
        mirror();
        cluster.runFor(310_000);

        cluster.brokers()
                .forEach(broker -> assertThat(orders.logOn(broker).orElseThrow().startOffset())
                        .isEqualTo(2));
    }

    @Test
    void emptiedSourceGivesItsOffsetsToTheCopy() {
        log.write("a", "b", "c");
        log.trim(3);
        mirror();
        promote(false);

        assertThat(write(TestBatches.of("d")).baseOffset()).isEqualTo(3);
    }

    @Test
    void retentionThatOvertakesTheCopyIsReportedAndLeavesNoTransactionOpen() {
        log.append(TestBatches.transactional(5, 0, 0, "t"));
        mirror();
        cutOff(1_000, () -> {
            log.endTransaction(5, true, 0);
            log.write("missed", "kept");
            log.trim(3);
        });
        awaitCopy();

        assertThat(cluster.resultOf(orders.fetchCommitted(3, 0))).containsExactly("kept");
        assertThat(promote(false).getWarningsList()).singleElement().asString().contains("never had 2 offsets");
    }

    @Test
    void cleanerThatMayHaveDroppedATombstoneStopsTheCopyEvenAfterAFailover() {
        log = source.createTopic("orders", 1, 3, COMPACTED).get(0);
        log.write("value");
        mirror();
        cutOff(61_000, () -> {
            log.write("tombstone", "later");
            log.compact(0L, 1L);
            failOver();
        });
        cluster.runUntil(() -> status().getState() == State.STATE_STOPPED);

        assertThat(status().getProblem()).contains("delete.retention.ms");
        assertThat(orders.leadersLog().endOffset()).isEqualTo(1);
    }

    @Test
    void uncleanElectionThatLosesATombstoneWhichTheSourceHasDroppedStopsTheCopy() {
        log = source.createTopic("orders", 1, 3, COMPACTED).get(0);
        source.settingsOf("orders").put("unclean.leader.election.enable", "true");
        log.write("value");
        mirror();
        cluster.broker(3).kill();
        log.write("tombstone", "later");
        cluster.runFor(120_000);
        log.compact(0L, 1L);
        cluster.broker(1).kill();
        cluster.broker(2).kill();
        cluster.broker(3).start();
        cluster.runUntil(() -> orders.state().uncleanEpoch().isPresent());
        cluster.broker(1).start();
        cluster.runUntil(() -> status().hasSourceOffset());
        cluster.runFor(1_000);

        assertThat(status().getState()).isEqualTo(State.STATE_STOPPED);
    }

    @Test
    void consumerWhoseLastEpochWasCompactedAwayHasNotDiverged() {
        log = source.createTopic("orders", 1, 3, COMPACTED).get(0);
        log.write("a");
        log.elect(1);
        log.write("read", "unread");
        log.elect(1);
        log.write("b");
        log.compact(1L, 2L);
        mirror();

        Outcome<List<String>> read = new Outcome<>();
        orders.fetchBatches(orders.leader(), 2, OptionalInt.of(1), 0, read.from(TestBatches::values));

        assertThat(cluster.resultOf(read)).containsExactly("b");
    }

    @Test
    void cleanerThatOvertakesTheCopyWithinItsRetentionDoesNotStopIt() {
        log = source.createTopic("orders", 1, 3, COMPACTED).get(0);
        log.write("value");
        mirror();
        cluster.runFor(120_000);
        cutOff(20_000, () -> {
            log.write("replaced", "later");
            log.compact(1L);
            failOver();
        });
        awaitCopy();

        assertThat(promote(false).getPromotedList()).containsExactly("orders");
    }

    @Test
    void openTransactionIsLeftAloneUntilAForcedPromotionAbortsIt() {
        cluster.createTopic(InternalTopic.TRANSACTIONS);
        log.append(TestBatches.transactional(5, 0, 0, "open"));
        log.write("after");
        mirror();
        cluster.runFor(HangingTransactionAborter.QUIET_MS + 3 * HangingTransactionAborter.INTERVAL_MS);
        var abort = new TransactionEnd(5, (short) 0, 0, false, false);
        cluster.assertRefused(
                Outcome.<TransactionEnd>of(
                        reply -> orders.leader().core().transactionPeers().abort(orders.name(), abort, reply)),
                ErrorCode.UNAVAILABLE);
        cluster.resultOf(end(abort));

        assertThat(orders.leadersLog().endOffset()).isEqualTo(2);
        assertThat(promote(false).getObstaclesList())
                .containsExactly("orders-0 has a transaction open at the source, since offset 0.");

        source.setDown(true);
        assertThat(promote(true).getWarningsList()).contains("orders-0 had open transactions, which are aborted: 1.");
        cluster.runUntil(orders::isFullyInSync);
        assertThat(cluster.resultOf(orders.fetchCommitted(0, 0))).containsExactly("after");
    }

    @Test
    void batchIsNeverTakenForTheDuplicateOfACopiedOne() {
        log.append(TestBatches.idempotent(1L << 32, 0, 0, "theirs"));
        mirror();
        promote(false);

        cluster.assertRefused(
                orders.send(orders.leader(), Acks.ALL, TestBatches.idempotent(1L << 32, 0, 0, "ours")),
                ErrorCode.OUT_OF_ORDER_SEQUENCE);
        write(TestBatches.idempotent(1L << 32, 1, 0, "ours"));
        assertThat(write(TestBatches.idempotent(1L << 32, 1, 0, "ours")).duplicate())
                .isTrue();
        assertThat(orders.consume()).containsExactly("theirs", "ours");
    }

    @Test
    void batchWithAnIdOfThisClustersRangeIsNotTakenForADuplicateEither() {
        long id = cluster.broker(1).core().producerIds().next();
        log.append(TestBatches.idempotent(id, 0, 0, "theirs"));
        mirror();
        promote(false);

        cluster.assertRefused(
                orders.send(orders.leader(), Acks.ALL, TestBatches.idempotent(id, 0, 0, "ours")),
                ErrorCode.OUT_OF_ORDER_SEQUENCE);
    }

    @Test
    void producerThatMovesWithAnUnansweredBatchDoesNotWriteItTwice() {
        List<Long> ids = List.of(5L, ProducerIdRanges.startFor(source.clusterId()) + (1L << 32));
        ids.forEach(id -> log.append(TestBatches.idempotent(id, 0, 0, "unanswered")));
        mirror();
        promote(false);

        for (long id : ids) {
            assertThat(write(TestBatches.idempotent(id, 0, 0, "unanswered")).baseOffset())
                    .isEqualTo(ids.indexOf(id));
            write(TestBatches.idempotent(id, 0, 1, "next"));
        }
        assertThat(orders.consume()).containsExactly("unanswered", "unanswered", "next", "next");
    }

    @Test
    void twoClustersGiveOutDifferentProducerIds() {
        SimCluster other = new SimCluster(2, 1, Map.of());
        other.broker(1).startAndJoin();

        long ours = cluster.broker(1).core().producerIds().next();
        assertThat(Math.abs(ours - other.broker(1).core().producerIds().next())).isGreaterThan(1_000L << 32);
        assertThat(ours).isBetween(1L << 48, 1L << 53);
    }

    @Test
    void copiedMarkersCoordinatorEpochDoesNotFenceOurCoordinator() {
        log.append(TestBatches.transactional(1L << 32, 0, 0, "theirs"));
        log.endTransaction(1L << 32, true, 50);
        mirror();
        promote(false);

        cluster.resultOf(end(new TransactionEnd(1L << 32, (short) 1, 0, true, true)));

        assertThat(orders.leadersLog().endOffset()).isEqualTo(3);
    }

    @Test
    void deposedCoordinatorIsFencedForAnIdThatTheSourceMayShare() {
        mirror();
        promote(false);
        cluster.resultOf(end(new TransactionEnd(1L << 32, (short) 0, 2, true, false), OptionalLong.of(1)));

        cluster.assertRefused(
                end(new TransactionEnd(1L << 32, (short) 0, 1, true, false), OptionalLong.of(1)),
                ErrorCode.NOT_COORDINATOR);
    }

    @Test
    void sourceThatIsStillWrittenIsNamedAndNoTopicIsPromoted() {
        source.createTopic("quiet", 1, 3, Map.of());
        mirror();
        Outcome<PromoteMirrorResponse> attempt = startPromotion("", false);
        cluster.runFor(1_000);
        log.write("late");

        assertThat(cluster.resultOf(attempt).getObstaclesList())
                .singleElement()
                .asString()
                .contains("orders-0 is still being written");
        assertThat(attempt.result().getWorthWaiting()).isTrue();
        assertThat(cluster.stored().topicsOf(SimCluster.MIRROR)).hasSize(2).allMatch(TopicImage::isCopying);

        assertThat(cluster.resultOf(startPromotion("q.*", false)).getPromotedList())
                .containsExactly("quiet");
        log.write("still copied");
        awaitCopy();
    }

    @Test
    void plannedPromotionWaitsForACopyThatLags() {
        IntStream.range(0, 20).forEach(i -> log.write("x".repeat(930)));
        cluster.createMirror(OptionalLong.of(1_000));

        PromoteMirrorResponse early = promote(false);
        assertThat(early.getObstaclesList()).singleElement().asString().contains("the source ends at 20");
        assertThat(early.getWorthWaiting()).isTrue();
        awaitCopy();
        assertThat(promote(false).getPromotedList()).containsExactly("orders");
    }

    @Test
    void plannedPromotionNeedsTheSourceAndACopyOfEachOfItsTopics() {
        mirror();
        source.setDown(true);
        assertThat(promote(false).getObstaclesList()).singleElement().asString().contains("--force");

        source.setDown(false);
        cluster.createTopic("taken", 1, 3, Map.of());
        source.createTopic("taken", 1, 3, Map.of());
        assertThat(promote(false).getObstaclesList()).singleElement().asString().contains("topic 'taken' has no copy");
        assertThat(cluster.stored().topic("orders").isCopying()).isTrue();
    }

    @Test
    void writeAtTheSourceAfterThePromotionIsReportedAndNotCopied() {
        log.write("a");
        mirror();
        promote(false);
        write(TestBatches.of("here"));
        failOver();
        log.write("stray", "stray");
        cluster.runUntil(() -> !status().getProblem().isEmpty());

        assertThat(status().getProblem()).contains("offsets 1 to 2");
        assertThat(orders.consume()).containsExactly("a", "here");
    }

    @Test
    void deletedMirrorLeavesItsTopicsReadOnlyAndResumesWhenCreatedAgain() {
        log.write("a");
        mirror();
        assertThat(cluster.stored().toString()).doesNotContain("hunter2");
        cluster.resultOf(Outcome.<MetadataImage>of(
                reply -> cluster.controller().core().mirrors().delete(SimCluster.MIRROR, reply)));
        cluster.runFor(1_000);
        log.write("b");
        cluster.runFor(10_000);

        assertThat(source.connections()).isZero();
        assertThat(source.openBuffers()).isZero();
        assertThat(orders.consume()).containsExactly("a");
        cluster.assertRefused(orders.send(orders.leader(), Acks.ALL, "here"), ErrorCode.UNAVAILABLE);
        mirror();
        assertThat(orders.consume()).containsExactly("a", "b");
    }

    @Test
    void partitionsShareFetchesAndTheThrottle() {
        List<SimSourceLog> logs = source.createTopic("orders", 30, 3, Map.of());
        logs.forEach(each -> IntStream.range(0, 30).forEach(i -> each.write("x".repeat(930))));
        log = logs.get(0);
        cluster.createMirror(OptionalLong.of(10_000));
        cluster.runUntil(() -> cluster.stored().topics().containsKey("orders"));
        cluster.runFor(10_000);

        // Each of three brokers copies about ten batches of 1,000 bytes in a second.
        assertThat(IntStream.range(0, 30)
                        .mapToLong(index ->
                                cluster.partition("orders", index).leadersLog().endOffset()))
                .allMatch(end -> end > 0)
                .satisfies(ends -> assertThat(
                                ends.stream().mapToLong(Long::longValue).sum())
                        .isBetween(270L, 330L));
        assertThat(status().getLagMs()).isGreaterThan(8_000);

        cluster.runFor(25_000);
        int before = source.fetches();
        cluster.runFor(10_000);
        assertThat(source.fetches() - before).isLessThanOrEqualTo(3 * 21);
    }

    @Test
    void fetchedBatchesCountAgainstTheirBudgetUntilTheyAreAppended() {
        mirror();
        Gauge used = orders.leader()
                .process()
                .meters()
                .get("tideline.memory.used.bytes")
                .tag("budget", "mirror_fetches")
                .gauge();
        log.write("a");
        cluster.runUntil(() -> used.value() > 0);

        assertThat(used.value()).isEqualTo(log.batches().get(0).sizeInBytes());
        awaitCopy();
        assertThat(used.value()).isZero();
    }

    @Test
    void fullDiskPausesTheCopyUntilThereIsRoom() {
        mirror();
        cluster.brokers()
                .forEach(broker -> broker.disk().setCapacity(broker.disk().usedBytes()));
        cluster.runFor(61_000);
        log.write("a");
        cluster.runUntil(() -> status().getProblem().contains("nearly full"));
        cluster.brokers().forEach(broker -> broker.disk().setCapacity(Long.MAX_VALUE));

        awaitCopy();
    }

    @Test
    void partitionsCannotBeAddedToACopyByHand() {
        mirror();
        var grow = new AddPartitions("orders", 2, List.of(), ReplicaLimit.NONE);

        assertThatThrownBy(() -> grow.next(cluster.stored(), 1)).hasMessageContaining("mirror 'move'");
    }

    @Test
    void recoveryOfALostZooKeeperKeepsTheMirror() {
        log.write("a");
        mirror();
        cluster.runFor(1_000);
        cluster.restoreZooKeeper(Map.of());
        cluster.runFor(30_000);
        cluster.resultOf(cluster.requestRecovery(cluster.broker(1), Set.of()));
        cluster.runUntil(() -> !cluster.awaitsRecovery());
        log.write("b");

        awaitCopy();
    }

    @Test
    void recoveryFromMetadataThatLacksARaiseOfTheEpochRaisesItAgain() throws IOException {
        mirror();
        recoverWithout(() -> {
            log.elect(5_000);
            log.write("a");
            awaitCopy();
            source.setDown(true);
        });
        promote(true);
        write(TestBatches.of("b"));

        assertThat(orders.state().leaderEpoch()).isGreaterThan(log.epoch());
        assertThat(orders.consume()).containsExactly("a", "b");
    }

    @Test
    void recoveryFromMetadataThatLacksThePromotionLosesNoCommitOfOurOwn() throws IOException {
        mirror();
        long id = cluster.broker(1).core().producerIds().next();
        recoverWithout(() -> {
            promote(false);
            beginTransaction(id, "ours");
        });
        var commit = new TransactionEnd(id, (short) 0, 0, true, false);

        cluster.assertRefused(end(commit), ErrorCode.UNAVAILABLE);
        promote(true);
        cluster.resultOf(end(commit));
        assertThat(cluster.resultOf(orders.fetchCommitted(0, 0))).containsExactly("ours");
    }

    @Test
    void copyThatEndsASecondTimeAbortsNoTransactionOfOurOwn() {
        mirror();
        promote(false);
        long id = cluster.broker(1).core().producerIds().next();
        beginTransaction(id, "ours");
        orders.replicaOn(orders.leader())
                .ifPresent(replica ->
                        replica.loop().execute(() -> replica.propose(new StateProposal.AlterCopy(CopyState.NONE))));
        cluster.runUntil(() -> orders.state().copy().end().isEmpty());
        failOver();

        assertThat(orders.state().copy().end()).isPresent();
        cluster.resultOf(end(new TransactionEnd(id, (short) 0, 0, true, false)));
        assertThat(cluster.resultOf(orders.fetchCommitted(0, 0))).containsExactly("ours");
    }

    @Test
    void transactionWhoseWritesWereRefusedEndsWithoutWaitingForThePromotion() {
        mirror();

        cluster.resultOf(
                end(new TransactionEnd(cluster.broker(1).core().producerIds().next(), (short) 0, 0, false, false)));

        assertThat(orders.leadersLog().endOffset()).isZero();
    }

    @Test
    void copiedMarkerThatAnUncleanElectionLosesLeavesNoTransactionOpenEvenWithoutATransactionLog() {
        source.settingsOf("orders").put("unclean.leader.election.enable", "true");
        log.append(TestBatches.transactional(5, 0, 0, "t"));
        mirror();
        cluster.runFor(1_000);
        cluster.broker(3).stop();
        log.endTransaction(5, false, 0);
        cluster.runFor(1_000);
        assertThat(promote(false).getPromotedList()).containsExactly("orders");
        cluster.broker(1).kill();
        cluster.broker(2).kill();
        cluster.broker(3).start();
        cluster.runUntil(() -> orders.state().uncleanEpoch().isPresent());
        orders.rejoin(cluster.broker(1), cluster.broker(2));
        write(TestBatches.of("after"));
        cluster.runFor(30_000);

        assertThat(cluster.stored().topics()).hasSize(1);
        assertThat(cluster.resultOf(orders.fetchCommitted(0, 0))).containsExactly("after");
    }

    @ParameterizedTest
    @ValueSource(ints = {2, 4})
    void logStartThatAnUncleanElectionAtTheSourceTakesBackSkipsNothing(int newEnd) {
        log.write("a");
        mirror();
        source.setDown(true);
        cluster.runFor(1_000);
        log.write("b", "c", "d");
        List<BatchView> untrimmed = List.copyOf(log.batches());
        log.trim(3);
        source.afterNextOffsets(() -> {
            log.undoTrim(untrimmed);
            log.electUncleanly(newEnd);
        });
        source.setDown(false);
        cluster.runUntil(() -> log.start() == 0);
        awaitCopy();

        assertThat(orders.state().copy().skippedOffsets()).isZero();
        assertThat(orders.consume()).isEqualTo(List.of("a", "b", "c", "d").subList(0, newEnd));
    }

    /** Loses ZooKeeper and crashes every broker, whose copies of the metadata lack what {@code changes} did. */
    private void recoverWithout(Runnable changes) throws IOException {
        cluster.runFor(1_000);
        var before = Iterables.getOnlyElement(cluster.broker(1)
                .process()
                .logs()
                .directories()
                .readFromEachDirectory(METADATA_FILE)
                .values());
        changes.run();
        for (SimBroker broker : cluster.brokers()) {
            broker.process().logs().directories().writeToEachDirectory(METADATA_FILE, before);
            broker.kill();
        }
        cluster.restoreZooKeeper(Map.of());
        cluster.brokers().forEach(SimBroker::start);
        cluster.runFor(30_000);
        cluster.resultOf(cluster.requestRecovery(cluster.broker(1), Set.of()));
        cluster.runUntil(() -> !cluster.awaitsRecovery() && orders.isFullyInSync());
        cluster.runFor(1_000);
    }

    private void beginTransaction(long producerId, String value) {
        ByteBuffer batch = TestBatches.transactional(producerId, 0, 0, value);
        cluster.resultOf(Outcome.<AppendInfo>of(reply -> orders.leader()
                .core()
                .partitions()
                .changeLog(orders.name(), reply, leader -> leader.appender().append(batch, Acks.ALL, 1_000, reply))));
    }

    private void mirror() {
        cluster.createMirror();
        cluster.runUntil(() -> cluster.stored().topics().containsKey("orders"));
        awaitCopy();
    }

    private void awaitCopy() {
        cluster.runUntil(() -> status().getState() == State.STATE_COPYING
                && status().getCopiedOffset() == log.end()
                && orders.isFullyInSync());
    }

    private MirrorPartitionStatus status() {
        return orders.state().leader().stream()
                .mapToObj(cluster::broker)
                .flatMap(leader -> leader.core().mirrors().fetchers().statusOf(orders.name()).stream())
                .findAny()
                .orElse(MirrorPartitionStatus.getDefaultInstance());
    }

    private void failOver() {
        orders.moveLeaderTo(cluster.broker(orders.leader().id() % 3 + 1));
        cluster.runFor(1_000);
    }

    /** Keeps the mirror from its source for this long, and then runs {@code meanwhile} before it is back. */
    private void cutOff(long ms, Runnable meanwhile) {
        source.setDown(true);
        cluster.runFor(ms);
        meanwhile.run();
        source.setDown(false);
    }

    private Outcome<PromoteMirrorResponse> startPromotion(String topics, boolean force) {
        var request = PromoteMirrorRequest.newBuilder()
                .setName(SimCluster.MIRROR)
                .setTopics(topics)
                .setForce(force)
                .build();
        return Outcome.of(reply -> cluster.controller().core().mirrors().promote(request, reply));
    }

    private PromoteMirrorResponse promote(boolean force) {
        cluster.runFor(1_000);
        PromoteMirrorResponse response = cluster.resultOf(startPromotion("", force));
        cluster.runFor(100);
        return response;
    }

    private AppendInfo write(ByteBuffer batch) {
        return cluster.resultOf(orders.send(orders.leader(), Acks.ALL, batch));
    }

    private Outcome<TransactionEnd> end(TransactionEnd marker) {
        return end(marker, OptionalLong.empty());
    }

    private Outcome<TransactionEnd> end(TransactionEnd marker, OptionalLong serial) {
        return Outcome.of(reply -> orders.leader()
                .core()
                .partitions()
                .changeLog(orders.name(), reply, leader -> leader.transactions().end(marker, serial, 1_000, reply)));
    }
}
