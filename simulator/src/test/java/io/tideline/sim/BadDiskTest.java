package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.disk.SimDisk;
import io.tideline.replication.Acks;
import io.tideline.replication.state.ElectionWait;
import io.tideline.server.storage.StallHandoff;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class BadDiskTest extends Story {
    private static final Map<String, String> SMALL_SEGMENTS = Map.of("segment.bytes", "1024");
    private static final List<String> VALUES =
            IntStream.range(0, 60).mapToObj(i -> "value " + i).toList();

    // S2
    @Test
    void leaderThatReadsDamageStepsDownAndFetchesItAgain() throws IOException {
        SimPartition events = filled(a, b, c);
        flipFirstSegment(a);

        assertThat(cluster.await(events.fetch(a, 0, 0)).failure().code())
                .isIn(ErrorCode.STORAGE_FAILURE, ErrorCode.NOT_LEADER);
        cluster.runUntil(() -> events.hasLeaderOtherThan(a));
        assertThat(events.consume()).isEqualTo(VALUES);

        cluster.runUntil(events::isFullyInSync);
        assertThat(events.valuesOn(a)).isEqualTo(VALUES);
        assertThat(a.disk().list(Path.of("/data"))).anyMatch(name -> name.matches("events-0\\..+"));
    }

    // S2
    @Test
    void scrubFindsDamageThatNobodyReads() throws IOException {
        SimPartition events = filled(a, b, c);

        flipFirstSegment(c);
        cluster.runUntil(() -> !events.state().isr().contains(c.id()));
        cluster.runUntil(events::isFullyInSync);

        assertThat(events.valuesOn(c)).isEqualTo(VALUES);
    }

    @Test
    void onlyCopyIsKeptAndItsSoundPartIsServed() throws IOException {
        SimPartition events = filled(a);
        a.stop();
        flipFirstSegment(a);
        a.startAndJoin();
        cluster.runUntil(() -> events.isLedBy(a));

        assertThat(cluster.await(events.fetch(a, 0, 0)).failure()).hasMessageContaining("CRC");
        cluster.runFor(10_000);

        assertThat(cluster.resultOf(events.fetch(a, 59, 0))).containsExactly("value 59");
        assertThat(events.logOn(a).orElseThrow().endOffset()).isEqualTo(60);
    }

    @Test
    void followerThatMeetsDamageWhileTruncatingKeepsItsRecordsWhileItIsCountedOn() throws IOException {
        orders.produce(Acks.ALL, "one", "two", "three");
        a.mute(b);
        orders.send(a, Acks.ALL, "on A and C only");
        cluster.runFor(50);
        c.disk().flip(Path.of("/data/orders-0/00000000000000000000.log"), 16, 1);
        a.isolate();
        orders.storeLeader(b);
        cluster.runUntil(() -> orders.logOn(c)
                .filter(log -> log.endOffset() < 4 || log.corruption().isPresent())
                .isPresent());

        List.of(a, b).forEach(SimBroker::kill);
        a.reconnect();
        cluster.runFor(10_000);
        orders.rejoin(a, b);

        assertThat(orders.consume()).startsWith("one", "two", "three");
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void longestLogGivesWayWhenNobodyCanCopyItsUncommittedTail(boolean foundBeforeTheElection) throws IOException {
        SimPartition events = withDamagedTailOnA();
        if (foundBeforeTheElection) {
            cluster.runUntil(() -> events.logOn(a).orElseThrow().corruption().isPresent());
        } else {
            a.kill();
            a.startAndJoin();
        }

        events.rejoin(b, c);

        events.produce(Acks.ALL, "after");
        assertThat(events.consume()).startsWith(VALUES.toArray(String[]::new)).endsWith("after");
    }

    @Test
    void damagedTailDoesNotGiveWayToAReplicaThatLacksCommittedRecords() throws IOException {
        SimPartition events = withDamagedTailOnA();
        cluster.runUntil(() -> events.logOn(a).orElseThrow().corruption().isPresent());

        b.replaceDisk();
        b.startAndJoin();
        cluster.runFor(20_000);

        events.produce(Acks.ALL, "after");
        assertThat(events.consume()).startsWith(VALUES.toArray(String[]::new)).endsWith("after");
    }

    @Test
    void electionWaitsForACandidateWhoseDirectoryIsOffline() {
        SimCluster twoDisks = SimCluster.withBrokers(3, Map.of("log.dirs", "/one,/two"));
        SimBroker broken = twoDisks.broker(2);
        SimBroker intact = twoDisks.broker(3);
        SimPartition pair = twoDisks.createPartition("pair", Map.of(), broken, intact);
        pair.produce(Acks.ALL, "kept");
        broken.disk().failWhen((operation, path) -> path.startsWith("/one"));
        pair.send(broken, Acks.ALL, "fails");
        twoDisks.runUntil(() -> pair.isLedBy(intact));

        intact.losePower();
        intact.startAndJoin();
        twoDisks.runFor(10_000);
        assertThat(pair.state().leader()).isEmpty();
        assertThat(ElectionWait.describe(pair.state())).isEqualTo("the offline log directory of broker 2");

        broken.kill();
        broken.disk().heal();
        pair.rejoin(broken);
        assertThat(pair.consume()).startsWith("kept");
    }

    // S3
    @Test
    void leaderWhoseFsyncFailsAcksNothingMoreAndAnotherLeads() {
        SimPartition durable = cluster.createPartition("durable", Map.of("flush.messages", "1"), a, b, c);
        durable.produce(Acks.ALL, "before");
        a.disk().failWhen((operation, path) -> operation == SimDisk.Operation.SYNC);

        var write = cluster.await(durable.send(a, Acks.ALL, "unsynced on A"));
        a.disk().heal();

        assertThat(write.failure().isOutcomeUnknown()).isTrue();
        cluster.runUntil(() -> durable.hasLeaderOtherThan(a));
        cluster.runFor(10_000);
        assertThat(durable.state().isr()).doesNotContain(a.id());
        assertThat(a.core().fatalError().getNow("")).contains("No log directory works");
        durable.produce(Acks.ALL, "after");
    }

    @Test
    void failedDirectoryTakesOnlyItsOwnPartitionsOffline() {
        SimCluster twoDisks = SimCluster.withBrokers(3, Map.of("log.dirs", "/one,/two"));
        SimBroker leader = twoDisks.broker(2);
        SimBroker[] replicas = {leader, twoDisks.broker(3), twoDisks.broker(1)};
        SimPartition first = twoDisks.createPartition("first", Map.of(), replicas);
        SimPartition second = twoDisks.createPartition("second", Map.of(), replicas);

        leader.disk().failWhen((operation, path) -> path.startsWith("/one"));
        twoDisks.await(first.send(leader, Acks.ALL, "lost with the disk")).failure();
        twoDisks.runUntil(() -> first.hasLeaderOtherThan(leader));

        first.produce(Acks.ALL, "moved");
        second.produce(Acks.ALL, "stayed");
        assertThat(second.leader()).isEqualTo(leader);
        assertThat(leader.core().fatalError()).isNotDone();
    }

    @Test
    void onlyCopyInAnOfflineDirectoryIsWaitedForAndNotBegunAgain() {
        SimCluster twoDisks = SimCluster.withBrokers(1, Map.of("log.dirs", "/one,/two"));
        SimBroker only = twoDisks.broker(1);
        SimPartition events = twoDisks.createPartition("events", Map.of(), only);
        events.produce(Acks.ALL, "kept");
        only.stop();

        only.disk().failWhen((operation, path) -> path.startsWith("/one"));
        only.startAndJoin();
        twoDisks.runFor(10_000);
        assertThat(events.state().leader()).isEmpty();

        only.stop();
        only.disk().heal();
        only.startAndJoin();
        twoDisks.runUntil(() -> events.isLedBy(only));
        assertThat(events.consume()).containsExactly("kept");
    }

    @Test
    void fullDiskRefusesWritesServesReadsAndRecoversByItself() {
        SimPartition events = filled(a);
        a.disk().setCapacity(a.disk().usedBytes() + 100);
        cluster.runFor(5_000);

        var refused = cluster.await(events.send(a, Acks.ALL, "no room")).failure();
        assertThat(refused).hasMessageContaining("nearly full");
        assertThat(refused.isOutcomeUnknown()).isFalse();
        assertThat(events.consume()).isEqualTo(VALUES);

        a.disk().setCapacity(1 << 30);
        cluster.runFor(5_000);
        events.produce(Acks.ALL, "room again");
    }

    @Test
    void followerWithAFullDiskHoldsWritesUpOnlyForSeconds() {
        c.disk().setCapacity(c.disk().usedBytes() + 1);
        cluster.runFor(5_000);
        long sentAt = cluster.nowMs();

        orders.produce(Acks.ALL, "paid");

        assertThat(cluster.nowMs() - sentAt).isLessThan(4_000);
        c.disk().setCapacity(1 << 30);
        cluster.runUntil(orders::isFullyInSync);
    }

    @Test
    void logThatAFullDiskKeptFromBeingCreatedIsCreatedOnceThereIsRoom() {
        c.disk().setCapacity(c.disk().usedBytes());
        SimPartition late = cluster.createPartition("late", Map.of(), a, b, c);
        late.produce(Acks.ALL, "paid");
        cluster.runFor(5_000);

        c.disk().setCapacity(1 << 30);

        cluster.runUntil(late::isFullyInSync);
        assertThat(late.valuesOn(c)).containsExactly("paid");
    }

    // R11
    @Test
    void secondStallDisconnectsClientsThoughTheMetadataHasNotChangedSinceTheFirst() {
        var disconnections = new AtomicInteger();
        StallHandoff handoff = a.core().stallHandoff();
        handoff.disconnectClientsWith(disconnections::incrementAndGet);
        handoff.onStall(true);
        cluster.runFor(2_000);
        assertThat(disconnections).hasValue(1);

        handoff.onStall(false);
        handoff.onStall(true);
        cluster.runFor(2_000);

        assertThat(disconnections).hasValue(2);
    }

    @Test
    void leaderWithAStuckDiskHandsOverAndEvictsNobody() {
        SimPartition durable = cluster.createPartition("durable", Map.of("flush.messages", "1"), a, b, c);
        cluster.always(() -> assertThat(durable.state().isr()).contains(b.id(), c.id()));
        a.process().stallDisk();
        durable.send(a, Acks.ALL, "waits for A's fsync");

        long stalledAt = cluster.nowMs();
        cluster.runUntil(() -> durable.hasLeaderOtherThan(a));
        assertThat(cluster.nowMs() - stalledAt).isLessThan(7_000);
        durable.produce(Acks.ALL, "goes on");

        a.process().resumeDisk();
        cluster.runUntil(durable::isFullyInSync);
    }

    // R11
    @Test
    void leaderWhoseLoopsAreStuckInAWriteHandsOverAndEvictsNobody() {
        cluster.always(() -> assertThat(orders.state().isr()).contains(b.id(), c.id()));
        a.process().stallLoops();

        cluster.runUntil(() -> orders.hasLeaderOtherThan(a));
        orders.produce(Acks.ALL, "goes on");

        a.process().resumeLoops();
        cluster.runUntil(orders::isFullyInSync);
    }

    @Test
    void leaderWhoseDiskBlocksAppendsHandsOverInAboutASecond() {
        a.process().stallLoops();
        a.process().stallDisk();

        assertThat(cluster.runFor(1_200, () -> orders.hasLeaderOtherThan(a))).isTrue();
        orders.produce(Acks.ALL, "goes on");

        a.process().resumeDisk();
        a.process().resumeLoops();
        cluster.runUntil(orders::isFullyInSync);
    }

    @Test
    void leaderWhoseDiskIsOnlyBusyKeepsLeading() {
        SimPartition durable = cluster.createPartition("durable", Map.of("flush.messages", "1"), a, b, c);
        a.process().overloadDisk();

        var write = durable.send(a, Acks.ALL, "waits for a long fsync");
        cluster.runFor(20_000);
        assertThat(write.isDone()).isFalse();
        a.process().resumeDisk();

        durable.produce(Acks.ALL, "goes on");
        assertThat(durable.state().version()).isZero();
    }

    private SimPartition filled(SimBroker... replicas) {
        SimPartition events = cluster.createPartition("events", SMALL_SEGMENTS, replicas);
        events.produce(Acks.ALL, VALUES.toArray(String[]::new));
        cluster.runFor(5_000);
        return events;
    }

    /** C has stopped, and B has crashed with every committed record. A has more, and a flipped bit among those. */
    private SimPartition withDamagedTailOnA() throws IOException {
        SimPartition events = cluster.createPartition("events", SMALL_SEGMENTS, a, b, c);
        c.stop();
        events.produce(Acks.ALL, VALUES.toArray(String[]::new));
        cluster.runFor(10_000);
        b.kill();
        events.produce(Acks.LEADER, VALUES.toArray(String[]::new));
        cluster.runFor(5_000);
        Path folder = Path.of("/data/events-0");
        List<String> segments = a.disk().list(folder).stream()
                .filter(name -> name.endsWith(".log"))
                .sorted()
                .toList();
        a.disk().flip(folder.resolve(segments.get(segments.size() - 2)), 70, 1);
        return events;
    }

    private static void flipFirstSegment(SimBroker broker) throws IOException {
        broker.disk().flip(Path.of("/data/events-0/00000000000000000000.log"), 70, 1);
    }
}
