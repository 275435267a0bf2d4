package io.tideline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.log.directory.SetAsideFolder;
import io.tideline.log.disk.SimDisk;
import io.tideline.replication.Acks;
import io.tideline.replication.state.DataLoss;
import io.tideline.replication.state.ElectionWait;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WrongDirectoryTest extends Story {
    private final List<SimBroker> replicas = List.of(a, b, c);

    @ParameterizedTest
    @ValueSource(strings = {"012", "021", "102", "120", "201", "210"})
    void partitionWaitsForItsDisksAndComesBackWholeInAnyOrder(String order) {
        orders.produce(Acks.ALL, "paid", "shipped");
        replicas.forEach(SimBroker::stop);
        List<SimDisk> disks =
                replicas.stream().map(broker -> broker.mount(new SimDisk())).toList();
        replicas.forEach(SimBroker::startAndJoin);
        cluster.runFor(10_000);

        assertThat(cluster.await(orders.send(a, Acks.ALL, "refused")).failure())
                .hasMessageContaining("waiting for the disk that broker 3 had before");

        order.chars().map(digit -> digit - '0').forEach(index -> {
            remount(replicas.get(index), disks.get(index));
            cluster.runFor(5_000);
        });
        cluster.runUntil(orders::isFullyInSync);
        assertThat(orders.consume()).containsExactly("paid", "shipped");
        assertThat(replicas).allMatch(broker -> setAside(broker).isEmpty());
    }

    @Test
    void diskThatWasReplacedIsNotTakenForTheCurrentOne() {
        SimPartition pair = cluster.createPartition("pair", Map.of(), a, b);
        pair.produce(Acks.ALL, "old");
        SimDisk oldA = remount(a, new SimDisk());
        cluster.runUntil(pair::isFullyInSync);
        SimDisk oldB = remount(b, new SimDisk());
        cluster.runUntil(pair::isFullyInSync);
        pair.produce(Acks.ALL, "new");

        b.stop();
        SimDisk newA = remount(a, oldA);
        remount(b, oldB);
        cluster.runFor(10_000);
        assertThat(pair.state().leader()).isEmpty();

        remount(a, newA);
        cluster.runUntil(pair::isFullyInSync);
        assertThat(pair.consume()).containsExactly("old", "new");
    }

    @Test
    void onlyReplicaOnANewDiskIsElectedOnlyByAnOperator() {
        SimPartition single = cluster.createPartition("single", Map.of(), a);
        single.produce(Acks.ALL, "paid");
        SimDisk disk = remount(a, new SimDisk());
        cluster.runFor(10_000);
        assertThat(single.state().leader()).isEmpty();

        electUncleanly(single);
        single.produce(Acks.ALL, "begun again");
        assertThat(single.state().unclearedLoss()).contains(DataLoss.CERTAIN);

        remount(a, disk);
        cluster.runFor(10_000);
        assertThat(single.state().leader())
                .as("the new records are on the other disk")
                .isEmpty();
    }

    @Test
    void folderThatWasDeletedByHandIsWaitedForAcrossRestarts() throws IOException {
        SimPartition single = cluster.createPartition("single", Map.of(), a);
        single.produce(Acks.ALL, "paid");
        a.stop();
        a.disk().rename(Path.of("/data/single-0"), Path.of("/moved"));
        a.startAndJoin();
        cluster.runFor(10_000);
        a.stop();
        a.startAndJoin();
        cluster.runFor(10_000);
        assertThat(ElectionWait.describe(single.state())).contains("folder that is missing");

        a.stop();
        a.disk().rename(Path.of("/moved"), Path.of("/data/single-0"));
        single.rejoin(a);
        assertThat(single.consume()).containsExactly("paid");
    }

    @Test
    void onlyThePartitionsOfTheMissingDirectoryWait() throws IOException {
        SimCluster twoDisks = SimCluster.withBrokers(1, Map.of("log.dirs", "/one,/two"));
        SimBroker only = twoDisks.broker(1);
        SimPartition first = twoDisks.createPartition("first", Map.of(), only);
        SimPartition second = twoDisks.createPartition("second", Map.of(), only);
        first.produce(Acks.ALL, "on one");
        second.produce(Acks.ALL, "on two");
        only.stop();

        only.disk().rename(Path.of("/one"), Path.of("/unmounted"));
        only.startAndJoin();
        twoDisks.runFor(10_000);

        assertThat(first.state().leader()).isEmpty();
        assertThat(second.consume()).containsExactly("on two");
    }

    @Test
    void oneWipedDiskAndACrashOfAllNeedNoOperator() {
        orders.produce(Acks.ALL, "paid");
        cluster.brokers().forEach(SimBroker::kill);
        a.replaceDisk();

        cluster.brokers().forEach(SimBroker::start);
        cluster.runFor(10_000);
        cluster.runUntil(orders::isFullyInSync);

        assertThat(orders.consume()).containsExactly("paid");
    }

    @Test
    void committedRecordsThatAnOperatorsElectionDropsAreSetAsideUntilCleared() throws IOException {
        orders.produce(Acks.ALL, "paid");
        leaveBehind(c, "shipped");
        cluster.runFor(500);
        List.of(a, b).forEach(SimBroker::stop);
        c.startAndJoin();
        electUncleanly(orders);

        orders.rejoin(a, b);

        assertThat(orders.consume()).containsExactly("paid");
        assertThat(setAside(a))
                .singleElement()
                .extracting(SetAsideFolder::reason)
                .isEqualTo(SetAsideFolder.Reason.LOST);
        Path kept = setAside(a).get(0).path().resolve("00000000000000000001.log");
        assertThat(TestBatches.values(a.disk().readAll(kept))).containsExactly("shipped");
        a.process().logs().directories().clearSetAside();
        assertThat(setAside(a)).isEmpty();
        assertThat(a.disk().exists(kept)).isTrue();
    }

    @Test
    void compactedLogOnAnOldDiskIsCopiedAgain() {
        SimPartition keys = cluster.createPartition("keys", Map.of("cleanup.policy", "compact"), a, b, c);
        cluster.resultOf(keys.send(a, Acks.ALL, new Entry(1, 0).toBatch(TestBatches.TIMESTAMP)));
        SimDisk old = remount(c, new SimDisk());
        cluster.runUntil(keys::isFullyInSync);

        remount(c, old);
        cluster.runUntil(keys::isFullyInSync);

        assertThat(setAside(c))
                .singleElement()
                .extracting(folder -> folder.path().toString())
                .asString()
                .contains("keys-0");
        assertThat(keys.logOn(c).orElseThrow().isStale()).isFalse();
    }

    @ParameterizedTest
    @ValueSource(booleans = {true, false})
    void releasedLogIsSetAsideOnlyIfItMissedAnUncleanElection(boolean missed) {
        orders.produce(Acks.ALL, "paid");
        cluster.runFor(500);
        replicas.forEach(SimBroker::kill);
        cluster.runFor(10_000);
        (missed ? List.of(b, c) : replicas).forEach(SimBroker::startAndJoin);
        electUncleanly(orders);

        controller
                .core()
                .topics()
                .move(Map.of(orders.name(), List.of(b.id(), c.id())), OptionalLong.empty(), new Outcome<>());
        cluster.runFor(2_000);
        if (missed) {
            a.startAndJoin();
        }
        cluster.runUntil(() -> orders.state().released().isEmpty());

        assertThat(orders.state().replicas()).doesNotContain(a.id());
        assertThat(setAside(a)).hasSize(missed ? 1 : 0);
    }

    @Test
    void outdatedCopyOfADirectoryCannotPassForIt() throws IOException {
        SimPartition single = cluster.createPartition("single", Map.of(), a);
        single.produce(Acks.ALL, "paid");
        a.stop();
        SimDisk copy = new SimDisk();
        copyTree(a.disk(), copy, Path.of("/data"));
        SimDisk original = remount(a, copy);
        cluster.runUntil(single::isFullyInSync);
        single.produce(Acks.ALL, "shipped");

        remount(a, original);
        cluster.runFor(10_000);
        assertThat(single.state().leader()).isEmpty();

        remount(a, copy);
        cluster.runUntil(single::isFullyInSync);
        assertThat(single.consume()).containsExactly("paid", "shipped");
    }

    @Test
    void recordThatAFollowerDoesNotKnowToBeCommittedIsSetAsideToo() {
        orders.produce(Acks.ALL, "paid");
        leaveBehind(c, "shipped");
        List.of(a, b).forEach(SimBroker::kill);
        a.replaceDisk();
        c.startAndJoin();
        cluster.runFor(10_000);
        electUncleanly(orders);

        b.startAndJoin();
        cluster.runFor(2_000);

        assertThat(orders.valuesOn(b)).containsExactly("paid");
        assertThat(setAside(b))
                .singleElement()
                .extracting(SetAsideFolder::reason)
                .isEqualTo(SetAsideFolder.Reason.TRUNCATED);
    }

    private static void copyTree(SimDisk from, SimDisk to, Path path) throws IOException {
        if (!from.isDirectory(path)) {
            to.replace(path, from.readAll(path));
            return;
        }
        to.createDirectories(path);
        for (String name : from.list(path)) {
            copyTree(from, to, path.resolve(name));
        }
    }

    private SimDisk remount(SimBroker broker, SimDisk disk) {
        if (broker.isRunning()) {
            broker.stop();
        }
        SimDisk former = broker.mount(disk);
        broker.startAndJoin();
        return former;
    }

    private void electUncleanly(SimPartition partition) {
        cluster.apply((topics, reply) -> topics.elect(ElectLeaders.Kind.UNCLEAN, List.of(partition.name()), reply));
        cluster.runFor(2_000);
    }

    private static List<SetAsideFolder> setAside(SimBroker broker) {
        return broker.process().logs().usage().get(0).setAside();
    }
}
