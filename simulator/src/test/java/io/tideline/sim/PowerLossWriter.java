package io.tideline.sim;

import io.tideline.log.Log;
import io.tideline.log.format.OffsetCheckpoint;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.replication.Acks;
import io.tideline.replication.state.PartitionState;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Queue;

/** A producer to one partition with {@code acks=all}, which knows the acked records that must survive a power loss. */
final class PowerLossWriter {
    private static final Invariant WINDOW = new Invariant("a record acked more than the window ago survives");
    private static final Invariant LONGEST =
            new Invariant("an acked record that an in-sync replica still has survives");
    private static final Invariant CHECKPOINT = new Invariant("no log is shorter than its checkpointed high watermark");
    private static final int MEAN_PAUSE_MS = 80;

    private record Ack(int offset, String value, long atMs) {
        boolean isIn(List<String> log) {
            return offset < log.size() && log.get(offset).equals(value);
        }
    }

    private final SimPartition partition;
    private final SimCluster cluster;
    private final Loop lane;
    /** The acks since the last outage, oldest first. */
    private final Queue<Ack> maybeUnsynced = new ArrayDeque<>();

    private final Map<Ack, Invariant> mustSurvive = new LinkedHashMap<>();
    private List<Ack> atRisk = List.of();
    private PartitionState atOutage;
    private long checkpointed;
    private int sent;
    private int acked;
    private boolean windingDown;
    private boolean finished;

    PowerLossWriter(SimPartition partition) {
        this.partition = partition;
        this.cluster = partition.cluster();
        this.lane = cluster.scheduler().newLane();
    }

    void start() {
        if (finished) {
            return;
        }
        String value = "v" + sent++;
        partition
                .supposedLeader()
                .ifPresent(leader -> partition.send(
                        leader,
                        Acks.ALL,
                        TestBatches.of(value),
                        // A write that fails is not sent again, and may or may not be in the log.
                        Reply.of(appended -> onAck((int) appended.baseOffset(), value), failure -> {})));
        lane.schedule(cluster.random().nextInt(2 * MEAN_PAUSE_MS), this::start);
    }

    void expectSyncedIfAckedBy(long cutoffMs) {
        while (!maybeUnsynced.isEmpty() && maybeUnsynced.element().atMs() <= cutoffMs) {
            mustSurvive.put(maybeUnsynced.remove(), WINDOW);
        }
    }

    void onPowerLost() {
        atRisk = List.copyOf(maybeUnsynced);
        maybeUnsynced.clear();
        atOutage = partition.state();
    }

    void beforeRecoveryOf(SimBroker broker) {
        try {
            checkpointed = OffsetCheckpoint.HIGH_WATERMARK
                    .read(broker.disk(), Path.of("/data"))
                    .getOrDefault(partition.name(), 0L);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    /** The broker has opened its logs, and has yet to run a task. */
    void afterRecoveryOf(SimBroker broker) {
        List<String> values = recoveredBy(broker);
        if (values.size() < checkpointed) {
            throw CHECKPOINT.broken("%s has %d records of %s, and a checkpoint of %d"
                    .formatted(broker, values.size(), partition.name(), checkpointed));
        }
    }

    void expectToSurviveIfHeldBy(SimBroker broker) {
        if (atOutage.vouchesFor(broker.id()) || atOutage.lastKnownEligible().contains(broker.id())) {
            List<String> values = recoveredBy(broker);
            atRisk.stream().filter(ack -> ack.isIn(values)).forEach(ack -> mustSurvive.put(ack, LONGEST));
        }
    }

    /** It stops at the next ack, which shows that the partition takes writes again. */
    void windDown() {
        windingDown = true;
    }

    boolean hasFinished() {
        return finished;
    }

    void checkAtEnd() {
        maybeUnsynced.forEach(ack -> mustSurvive.put(ack, Invariant.NO_ACKED_LOSS));
        List<String> leaders = valuesIn(partition.leadersLog());
        mustSurvive.forEach((ack, rule) -> {
            if (!ack.isIn(leaders)) {
                throw rule.broken("%s has lost %s".formatted(partition.name(), ack));
            }
        });
        for (int replica : partition.state().replicas()) {
            if (!partition.valuesOn(cluster.broker(replica)).equals(leaders)) {
                throw Invariant.REPLICAS_AGREE.broken("Broker %d differs on %s".formatted(replica, partition.name()));
            }
        }
    }

    @Override
    public String toString() {
        return "%s acked %d, of which %d must survive".formatted(partition.name(), acked, mustSurvive.size());
    }

    private void onAck(int offset, String value) {
        acked++;
        maybeUnsynced.add(new Ack(offset, value, cluster.nowMs()));
        finished |= windingDown;
    }

    private List<String> recoveredBy(SimBroker broker) {
        return broker.process()
                .logs()
                .find(partition.name())
                .map(PowerLossWriter::valuesIn)
                .orElse(List.of());
    }

    private static List<String> valuesIn(Log log) {
        return TestBatches.values(SimPartition.read(log, 0, log.endOffset()));
    }
}
