package io.tideline.sim;

import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.replication.Acks;
import io.tideline.replication.state.PartitionState;
import io.tideline.testing.TestBatches;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;

/**
 * A workload in which an operator starts any number of brokers on the wrong disks. In some seeds disks are also
 * destroyed, power fails and the operator or a setting elects uncleanly, all beyond the durability guarantee. Acked records may then
 * leave their partition, but no broker may destroy the last copy of one. In the other seeds every one must come back.
 */
final class MistakesWorkload implements Workload {
    private static final Invariant NEVER_DESTROYED =
            new Invariant("a committed record that some disk still holds is never destroyed");

    private static final int MAX_WRITE_GAP_MS = 200;
    private static final long REPAIR_EVERY_MS = 12_000;

    /** Two partitions that await different disks of one broker, and a destroyed disk too, would be swapped forever. */
    private static final int MAX_DISK_SWAPS = 10;

    private final Scenario scenario;
    private final boolean moves;
    private final Set<String> acked = new TreeSet<>();
    private SimCluster cluster;
    private DiskShelf shelf;
    private Loop lane;
    private boolean destructive;
    private boolean writing = true;
    private int sent;
    private int repairs;

    /** Brokers that have lost data and not joined since. Until they have, a move may count on them and destroy the old logs. */
    private final Set<SimBroker> unnoticed = new HashSet<>();

    /** @param moves whether another workload moves replicas */
    MistakesWorkload(Scenario scenario, boolean moves) {
        this.moves = moves;
        this.scenario = scenario;
    }

    /** The nemesis must not lose data, since this workload has to know of every loss. */
    @Override
    public boolean tolerates(Fault fault) {
        return Fault.SPARING_DISKS.contains(fault);
    }

    @Override
    public void start(SimCluster started) {
        cluster = started;
        shelf = new DiskShelf(cluster);
        lane = cluster.scheduler().newLane();
        destructive = cluster.random().nextBoolean();
        String minInSync = Integer.toString(cluster.pick(List.of(1, scenario.minInSync(), scenario.minInSync())));
        cluster.createTopic(
                "events",
                2,
                scenario.replicas(),
                Map.of(
                        "min.insync.replicas",
                        minInSync,
                        "retention.ms",
                        "-1",
                        "unclean.leader.election.enable",
                        Boolean.toString(destructive && cluster.random().nextBoolean())));
        cluster.createTopic("single", 1, 1, Map.of("retention.ms", "-1"));
        cluster.runFor(100);
        write(cluster.partitions());
    }

    /**
     * Reading every disk takes too long for each task. A record that is destroyed stays so, and is found missing at the
     * next fault.
     */
    @Override
    public void check() {}

    @Override
    public void betweenFaults() {
        if (unnoticed.stream().anyMatch(SimBroker::isReady)) {
            checkNoneDestroyed();
        }
        SimBroker victim = cluster.pick(cluster.brokers());
        switch (cluster.random().nextInt(destructive ? 14 : 10)) {
            case 0 -> remount(List.of(victim));
            case 1 -> remount(cluster.brokers());
            case 2, 3 -> mountAnAwaitedDisk();
            case 10 -> destroyData(victim, victim::replaceDisk);
            case 11 -> destroyData(victim, victim::losePower);
            case 12, 13 -> electUncleanly();
            default -> {}
        }
    }

    @Override
    public void windDown() {
        writing = false;
        repairLater();
    }

    @Override
    public boolean hasFinished() {
        return true;
    }

    @Override
    public void checkAtEnd() {
        checkNoneDestroyed();
        if (!destructive) {
            Set<String> missing = new TreeSet<>(acked);
            cluster.partitions()
                    .forEach(partition -> partition.valuesOn(partition.leader()).forEach(missing::remove));
            if (!missing.isEmpty()) {
                throw Invariant.NO_ACKED_LOSS.broken("No disk was harmed, and no partition has " + missing);
            }
        }
    }

    @Override
    public String progress() {
        return "%d of %d acked and held".formatted(acked.size(), sent);
    }

    /** Nothing is sent twice, so a value names one record. */
    private void write(List<SimPartition> partitions) {
        SimPartition partition = cluster.pick(partitions);
        partition.supposedLeader().ifPresent(leader -> {
            String value = partition.name() + " #" + sent++;
            partition.send(
                    leader, Acks.ALL, TestBatches.of(value), Reply.of(stored -> acked.add(value), unknown -> {}));
        });
        if (writing) {
            lane.schedule(cluster.random().nextInt(MAX_WRITE_GAP_MS), () -> write(partitions));
        }
    }

    /** Restarts the brokers on other disks. One of them may crash while it truncates or sets a log aside. */
    private void remount(List<SimBroker> brokers) {
        brokers.forEach(shelf::mountAnother);
        brokers.forEach(SimBroker::start);
        SimBroker crashing = cluster.pick(brokers);
        crashing.disk().crashAtWrite(1 + cluster.random().nextInt(200));
        cluster.runFor(cluster.random().nextInt(8_000));
        crashing.disk().crashAtWrite(Long.MAX_VALUE);
        if (!crashing.isRunning()) {
            crashing.start();
        }
    }

    /**
     * Runs a fault, and stops expecting the records that it destroys. Recovery runs first, since a torn tail holds
     * nothing that can be read.
     */
    private void destroyData(SimBroker victim, Runnable fault) {
        checkNoneDestroyed();
        fault.run();
        victim.start();
        acked.retainAll(shelf.valuesOnAnyDisk());
        unnoticed.add(victim);
    }

    private void checkNoneDestroyed() {
        if (moves && !unnoticed.isEmpty()) {
            acked.retainAll(shelf.valuesOnAnyDisk());
        }
        unnoticed.removeIf(SimBroker::isReady);

        Set<String> missing = new TreeSet<>(acked);
        missing.removeAll(shelf.valuesOnAnyDisk());
        if (!missing.isEmpty()) {
            throw NEVER_DESTROYED.broken("No disk has " + missing);
        }
    }

    /** Does as {@code cluster health} says, and elects uncleanly only where that cannot help. */
    private void repairLater() {
        lane.schedule(REPAIR_EVERY_MS, () -> {
            boolean givesUp = destructive && ++repairs > MAX_DISK_SWAPS;
            if ((givesUp || !mountAnAwaitedDisk()) && destructive) {
                electUncleanly();
            }
            repairLater();
        });
    }

    private boolean mountAnAwaitedDisk() {
        for (SimPartition partition : cluster.partitions()) {
            PartitionState state = partition.state();
            for (var awaited : state.awaitedDirectories().entrySet()) {
                SimBroker broker = cluster.broker(awaited.getKey());
                if (state.leader().isEmpty() && shelf.mount(broker, awaited.getValue())) {
                    broker.start();
                    return true;
                }
            }
        }
        return false;
    }

    private void electUncleanly() {
        List<PartitionName> all =
                cluster.partitions().stream().map(SimPartition::name).toList();
        cluster.stored()
                .controller()
                .map(controller -> cluster.broker(controller.id()))
                .filter(SimBroker::isRunning)
                .ifPresent(controller ->
                        controller.core().topics().elect(ElectLeaders.Kind.UNCLEAN, all, new Outcome<>()));
    }
}
