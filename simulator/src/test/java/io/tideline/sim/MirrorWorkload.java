package io.tideline.sim;

import io.tideline.log.Log;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.record.BatchView;
import io.tideline.replication.Acks;
import io.tideline.replication.manager.Replica;
import io.tideline.replication.state.CopyState;
import io.tideline.testing.TestBatches;
import io.tideline.v1.PromoteMirrorRequest;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.random.RandomGenerator;

/**
 * A mirror of a source that takes writes and transactions, changes leaders, trims its logs and drops answers. An operator
 * promotes it in the midst of the faults, and producers here try to write all along.
 */
final class MirrorWorkload implements Workload {
    private static final Invariant EXACT_COPY = new Invariant("a copy is an unbroken stretch of its source's history");
    private static final Invariant EPOCH_ABOVE = new Invariant("the leader epoch is above that of every copied batch");
    private static final Invariant READ_ONLY = new Invariant("a copy takes no write before it is promoted");
    private static final Invariant COMPLETE = new Invariant("a planned promotion leaves nothing at the source");
    private static final Invariant NO_FALSE_STOP = new Invariant("a copy stops only if its source has lost records");
    private static final Invariant NONE_OPEN = new Invariant("no copied transaction stays open after promotion");

    private static final String TOPIC = "orders";
    private static final int PARTITIONS = 2;
    private static final int MAX_GAP_MS = 150;

    private final Scenario scenario;
    private final List<SimPartition> copies = new ArrayList<>();
    private final List<Map<Long, String>> acked = new ArrayList<>();
    private final long[] committed = new long[PARTITIONS];
    private SimCluster cluster;
    private SimSource source;
    private List<SimSourceLog> logs;
    private MirroredGroup group;
    private Loop lane;
    private boolean losesRecords;
    private boolean force;
    private int turnsUntilPromotion;
    private boolean switching;
    private boolean promoted;
    private boolean writing = true;
    private long attemptEndsAtMs;
    private long checkedAtMs;
    private int sent;

    MirrorWorkload(Scenario scenario) {
        this.scenario = scenario;
    }

    /** The scenario decides whether the source is compacted, and whether replicas are reassigned meanwhile. */
    static List<Workload> castFor(Scenario scenario) {
        return switch (scenario.cleanup()) {
            case NONE -> List.of(new MirrorWorkload(scenario));
            case RETENTION -> List.of(new MirrorWorkload(scenario), new OperatorWorkload(scenario));
            case COMPACTION -> List.of(new CompactedMirrorWorkload(scenario));
        };
    }

    /** A lost ZooKeeper may forget the promotion. */
    @Override
    public boolean tolerates(Fault fault) {
        return fault != Fault.ZOOKEEPER_LOSS;
    }

    @Override
    public Map<String, String> brokerSettings() {
        return Map.of(
                "offsets.topic.num.partitions", "1",
                "offsets.topic.replication.factor", Integer.toString(scenario.replicas()),
                "min.insync.replicas", Integer.toString(scenario.minInSync()));
    }

    @Override
    public void start(SimCluster started) {
        cluster = started;
        source = cluster.source();
        lane = cluster.scheduler().newLane();
        losesRecords = cluster.random().nextInt(4) == 0;
        force = cluster.random().nextBoolean();
        turnsUntilPromotion = 4 + cluster.random().nextInt(24);
        logs = source.createTopic(
                TOPIC,
                PARTITIONS,
                scenario.replicas(),
                Map.of("min.insync.replicas", Integer.toString(scenario.minInSync())));
        logs.forEach(log -> log.elect(1 + cluster.random().nextInt(20)));
        source.limitFetchesTo(cluster.pick(List.of(200, 2_000, 1 << 20)));
        cluster.createMirror();
        cluster.runUntil(() -> cluster.stored().topics().containsKey(TOPIC));
        for (int partition = 0; partition < PARTITIONS; partition++) {
            copies.add(cluster.partition(TOPIC, partition));
            acked.add(new TreeMap<>());
        }
        // A source that loses records may be left with offsets beyond its own end.
        group = new MirroredGroup(cluster, name -> losesRecords ? Long.MAX_VALUE : committed[name.partition()]);
        source.loseOneAnswerIn(cluster.pick(List.of(50, Integer.MAX_VALUE)));
        act();
    }

    @Override
    public void check() {
        if (cluster.nowMs() < checkedAtMs + 5) {
            return;
        }
        checkedAtMs = cluster.nowMs();
        for (int partition = 0; partition < PARTITIONS; partition++) {
            for (SimBroker broker : cluster.brokers()) {
                SimPartition copy = copies.get(partition);
                Log log = broker.isRunning()
                        ? broker.process().logs().find(copy.name()).orElse(null)
                        : null;
                if (log != null) {
                    committed[partition] = Math.max(committed[partition], log.highWatermark());
                    copy.replicaOn(broker).ifPresent(replica -> checkEpoch(replica, log));
                }
            }
        }
    }

    @Override
    public void betweenFaults() {
        if (--turnsUntilPromotion == 0) {
            beginSwitch();
        }
    }

    @Override
    public void windDown() {
        source.loseOneAnswerIn(Integer.MAX_VALUE);
        if (!switching) {
            beginSwitch();
        }
    }

    @Override
    public boolean hasFinished() {
        writing &= !promoted || acked.stream().anyMatch(Map::isEmpty);
        return !writing;
    }

    @Override
    public void checkAtEnd() {
        if (!force) {
            group.checkExact();
        }
        for (int partition = 0; partition < PARTITIONS; partition++) {
            SimPartition copy = copies.get(partition);
            SimSourceLog log = logs.get(partition);
            CopyState state = copy.state().copy();
            long end = state.end().orElseThrow().offset();
            if (state.stopReason().isPresent() && !losesRecords) {
                throw NO_FALSE_STOP.broken(state.toString());
            }
            if (copy.leadersLog().endOffset() < committed[partition]) {
                throw Invariant.NO_ACKED_LOSS.broken(copy.name() + " had committed " + committed[partition]);
            }
            if (!force
                    && (end != log.end()
                            || !bytesOf(copy.batchesOn(copy.leader())).containsAll(bytesOf(log.batches())))) {
                throw COMPLETE.broken("%s ended at %d, and its source at %d".formatted(copy.name(), end, log.end()));
            }
            for (int id : copy.state().replicas()) {
                checkReplica(copy, cluster.broker(id), log, end, acked.get(partition));
            }
        }
    }

    @Override
    public String progress() {
        return "%d sent, the source ends at %s, committed %s, promoted: %b, forced: %b"
                .formatted(
                        sent,
                        logs.stream().map(SimSourceLog::end).toList(),
                        Arrays.toString(committed),
                        promoted,
                        force);
    }

    private void checkEpoch(Replica replica, Log log) {
        if (log.lastEpoch().orElse(-1) >= replica.state().leaderEpoch()
                && cluster.stored().topic(TOPIC).isCopying()) {
            throw EPOCH_ABOVE.broken("%s holds epoch %s in %s".formatted(replica, log.lastEpoch(), replica.state()));
        }
    }

    private void checkReplica(
            SimPartition copy, SimBroker broker, SimSourceLog source, long end, Map<Long, String> values) {
        Log log = copy.logOn(broker).orElseThrow();
        Map<Long, String> missing = new TreeMap<>(values);
        BatchView previous = null;
        for (BatchView batch : copy.batchesOn(broker)) {
            boolean follows = previous == null
                    ? batch.baseOffset() <= log.startOffset()
                    : batch.baseOffset() == previous.endOffset();
            if (!follows || (batch.baseOffset() < end && !source.hasHeld(batch, previous))) {
                throw EXACT_COPY.broken(
                        "%s has another batch at offset %d of %s".formatted(broker, batch.baseOffset(), copy.name()));
            }
            TestBatches.values(batch.bytes()).forEach(value -> missing.remove(batch.baseOffset(), value));
            previous = batch;
        }
        if (!missing.isEmpty()) {
            throw Invariant.NO_ACKED_LOSS.broken("%s lacks %s of %s".formatted(broker, missing, copy.name()));
        }
        List<ByteBuffer> own = bytesOf(copy.batchesOn(broker));
        List<ByteBuffer> leaders = bytesOf(copy.batchesOn(copy.leader()));
        if (!own.containsAll(leaders) && !leaders.containsAll(own)) {
            throw Invariant.REPLICAS_AGREE.broken("%s differs from the leader of %s".formatted(broker, copy.name()));
        }
        if (log.lastStableOffset() < log.highWatermark()) {
            throw NONE_OPEN.broken(
                    "%s of %s is stable up to %d".formatted(broker, copy.name(), log.lastStableOffset()));
        }
    }

    private static List<ByteBuffer> bytesOf(List<BatchView> batches) {
        return batches.stream().map(BatchView::bytes).toList();
    }

    private void act() {
        if (!switching) {
            changeSource(cluster.pick(logs));
            int partition = cluster.random().nextInt(PARTITIONS);
            group.commit(copies.get(partition).name(), logs.get(partition));
        } else if (!promoted && cluster.nowMs() >= attemptEndsAtMs) {
            promote();
        }
        if (writing) {
            group.look();
            write(cluster.random().nextInt(PARTITIONS));
        }
        lane.schedule(cluster.random().nextInt(MAX_GAP_MS), this::act);
    }

    private void changeSource(SimSourceLog log) {
        RandomGenerator random = cluster.random();
        long producer = random.nextInt(3);
        int roll = random.nextInt(200);
        if (roll < 120) {
            log.append(TestBatches.of("a" + sent++, "b" + sent++));
        } else if (roll < 160) {
            log.append(TestBatches.transactional(producer, 0, sent++, "t" + sent));
        } else if (roll < 185 && log.openProducers().contains(producer)) {
            log.endTransaction(producer, random.nextBoolean(), 7);
        } else if (roll >= 185 && roll < 191) {
            log.elect(cluster.pick(List.of(1, 1, 2, 1_500)));
        } else if (roll >= 191 && roll < 194) {
            log.trim(Math.max(0, log.end() - random.nextInt(40)));
        } else if (roll == 194 && losesRecords) {
            log.electUncleanly(log.end() - random.nextInt(10));
        } else if (roll == 195) {
            source.setDown(true);
            lane.schedule(random.nextInt(3_000), () -> source.setDown(switching && force));
        }
    }

    private void beginSwitch() {
        switching = true;
        if (force) {
            source.setDown(cluster.random().nextBoolean());
        } else {
            logs.forEach(log -> log.openProducers().forEach(producer -> log.endTransaction(producer, true, 7)));
        }
    }

    /** An attempt whose broker dies is never answered, so the next one does not wait for ever. */
    private void promote() {
        SimBroker broker = cluster.pick(cluster.brokers());
        if (!broker.isRunning() || broker.isPaused() || !broker.process().hasJoined()) {
            return;
        }
        attemptEndsAtMs = cluster.nowMs() + 10_000;
        var request = PromoteMirrorRequest.newBuilder()
                .setName(SimCluster.MIRROR)
                .setForce(force)
                .build();
        broker.core()
                .mirrors()
                .promote(
                        request,
                        Reply.of(
                                response -> {
                                    attemptEndsAtMs = 0;
                                    promoted |= response.getObstaclesCount() == 0;
                                    force |= !promoted && !response.getWorthWaiting() && losesRecords;
                                },
                                failure -> attemptEndsAtMs = 0));
    }

    private void write(int partition) {
        SimPartition copy = copies.get(partition);
        String value = "here" + sent++;
        Reply<AppendInfo> reply = Reply.of(
                stored -> {
                    if (cluster.stored().topic(TOPIC).isCopying()
                            || acked.get(partition).put(stored.baseOffset(), value) != null) {
                        throw READ_ONLY.broken(copy.name() + " took " + value + " at offset " + stored.baseOffset());
                    }
                },
                refused -> {});
        copy.supposedLeader().ifPresent(leader -> copy.send(leader, Acks.ALL, TestBatches.of(value), reply));
    }
}
