package io.tideline.sim;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import io.tideline.loop.Loop;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.record.RecordCursor;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * A mirror of a compacted topic, whose source drops tombstones within seconds, so that a fault can leave the copy too far
 * behind. The copy may then stop, but it must never go on with a key that the source has deleted.
 */
final class CompactedMirrorWorkload implements Workload {
    private static final Invariant SAME_VALUES =
            new Invariant("a compacted copy that has not stopped has its source's values");
    private static final String TOPIC = "accounts";
    private static final int KEYS = 100;
    private static final int MAX_GAP_MS = 100;

    private final Scenario scenario;
    private final Map<Byte, Byte> values = new TreeMap<>();
    /** When the source's cleaner first met each tombstone, by offset. */
    private final Map<Long, Long> cleanedAtMs = new HashMap<>();

    private SimCluster cluster;
    private SimSourceLog source;
    private SimPartition copy;
    private Loop lane;
    private Loop.Timer next;
    private int retentionMs;

    CompactedMirrorWorkload(Scenario scenario) {
        this.scenario = scenario;
    }

    /** A lost ZooKeeper may forget the mirror, and a clock may be wrong by more than these tombstones are kept. */
    @Override
    public boolean tolerates(Fault fault) {
        return fault != Fault.ZOOKEEPER_LOSS && fault != Fault.CLOCK_JUMP;
    }

    @Override
    public void start(SimCluster started) {
        cluster = started;
        lane = cluster.scheduler().newLane();
        retentionMs = cluster.pick(List.of(2_000, 6_000, 15_000));
        Map<String, String> settings = Map.of(
                "cleanup.policy", "compact",
                "delete.retention.ms", Integer.toString(retentionMs),
                "min.insync.replicas", Integer.toString(scenario.minInSync()));
        source = cluster.source()
                .createTopic(TOPIC, 1, scenario.replicas(), settings)
                .get(0);
        cluster.createMirror();
        cluster.runUntil(() -> cluster.stored().topics().containsKey(TOPIC));
        copy = cluster.partition(TOPIC, 0);
        act();
    }

    @Override
    public void check() {}

    @Override
    public void windDown() {
        next.cancel();
    }

    @Override
    public boolean hasFinished() {
        return hasStopped() || (copy.isFullyInSync() && copy.leadersLog().endOffset() == source.end());
    }

    @Override
    public void checkAtEnd() {
        for (int id : hasStopped() ? List.<Integer>of() : copy.state().replicas()) {
            Map<Byte, Byte> found = new TreeMap<>();
            for (BatchView batch : copy.batchesOn(cluster.broker(id))) {
                RecordCursor record = RecordCursor.over(batch);
                while (record.next()) {
                    found.compute(
                            record.keyBytes()[0], (key, was) -> record.hasValue() ? record.valueBytes()[0] : null);
                }
            }
            if (!found.equals(values)) {
                throw SAME_VALUES.broken("On broker %d: %s".formatted(id, Maps.difference(found, values)));
            }
        }
    }

    @Override
    public String progress() {
        return "the source ends at %d, stopped: %b".formatted(source.end(), hasStopped());
    }

    private boolean hasStopped() {
        return copy.state().copy().stopReason().isPresent();
    }

    private void act() {
        byte key = (byte) cluster.random().nextInt(KEYS);
        byte[] value = cluster.random().nextBoolean() ? new byte[] {(byte) source.end()} : null;
        values.compute(key, (same, was) -> value == null ? null : value[0]);
        source.append(new BatchBuilder(96)
                .append(cluster.broker(1).clock().millis(), new byte[] {key}, value, List.of())
                .build(Compression.NONE));
        if (cluster.random().nextInt(10) == 0) {
            clean();
        }
        next = lane.schedule(cluster.random().nextInt(MAX_GAP_MS), this::act);
    }

    /** Compacts all but the last batch, which stands for the active segment. */
    private void clean() {
        Set<Byte> later = new HashSet<>();
        List<Long> removed = new ArrayList<>();
        for (BatchView batch :
                Lists.reverse(source.batches().subList(0, source.batches().size() - 1))) {
            RecordCursor record = RecordCursor.over(batch);
            record.next();
            boolean expired = !record.hasValue()
                    && cluster.nowMs() - cleanedAtMs.computeIfAbsent(batch.baseOffset(), offset -> cluster.nowMs())
                            > retentionMs;
            if (!later.add(record.keyBytes()[0]) || expired) {
                removed.add(batch.baseOffset());
            }
        }
        source.compact(removed.toArray(Long[]::new));
    }
}
