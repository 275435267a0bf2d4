package io.tideline.chaos.workload;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.Timeline;
import io.tideline.chaos.history.Verdict;
import io.tideline.client.TopicPartition;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.inspect.StoredLog;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;

/** The brokers' files after a run. */
public final class FinalLogs {
    /** A hash of all that a replica holds up to the end of a block of offsets. */
    private record Digest(long lastBatchEnd, long hash) {}

    private static final int BLOCK_OFFSETS = 1_000;

    private final Map<Integer, Path> logDirectories;
    private final Timeline timeline;

    /** @param logDirectories by broker id */
    public FinalLogs(Map<Integer, Path> logDirectories, Timeline timeline) {
        this.logDirectories = new TreeMap<>(logDirectories);
        this.timeline = timeline;
    }

    /** Visits the records of the last leader's copy, or of the longest if there was no leader. */
    public void forEachRecord(TopicPartition partition, StoredLog.RecordVisitor visitor) throws IOException {
        open(holderOf(partition), partition).forEachRecord(false, visitor);
    }

    /** The same copy of each partition of a topic, in order. A deleted topic has none. */
    public List<StoredLog> partitionsOf(String topic) throws IOException {
        List<StoredLog> partitions = new ArrayList<>();
        while (true) {
            var next = new TopicPartition(topic, partitions.size());
            if (logDirectories.keySet().stream().noneMatch(broker -> holds(broker, next))) {
                return partitions;
            }
            partitions.add(open(holderOf(next), next));
        }
    }

    /** Compares the replicas batch by batch: offsets, leader epoch, and the checksum of the rest. */
    public void compareReplicas(TopicPartition partition, Verdict verdict) {
        verdict.made(Check.DIVERGED);
        Map<Integer, List<Digest>> copies = new TreeMap<>();
        for (int broker : logDirectories.keySet()) {
            try {
                copies.put(broker, digestsOf(broker, partition));
            } catch (IOException e) {
                verdict.violated(
                        Check.DIVERGED,
                        "Broker %d's copy of %s cannot be read: %s"
                                .formatted(broker, partition, CommandFailure.explain(e)));
            }
        }
        if (Set.copyOf(copies.values()).size() > 1) {
            List<String> ends = copies.entrySet().stream()
                    .map(copy -> endOf(copy.getValue()) + " on broker " + copy.getKey())
                    .toList();
            verdict.violated(
                    Check.DIVERGED,
                    "The copies of %s differ after offset %d. They end at %s."
                            .formatted(partition, agreedUpTo(copies.values()), String.join(", ", ends)));
        }
    }

    private int holderOf(TopicPartition partition) throws IOException {
        OptionalInt leader = timeline.leaderOf(partition.toString());
        return leader.isPresent() && holds(leader.getAsInt(), partition) ? leader.getAsInt() : longestCopy(partition);
    }

    private boolean holds(int broker, TopicPartition partition) {
        return Files.isDirectory(folder(broker, partition));
    }

    private int longestCopy(TopicPartition partition) throws IOException {
        var byEnd = new TreeMap<Long, Integer>();
        for (int broker : logDirectories.keySet()) {
            if (holds(broker, partition)) {
                byEnd.put(endOf(digestsOf(broker, partition)), broker);
            }
        }
        if (byEnd.isEmpty()) {
            throw new IOException("No broker has a copy of " + partition + ".");
        }
        return byEnd.lastEntry().getValue();
    }

    private List<Digest> digestsOf(int broker, TopicPartition partition) throws IOException {
        var byBlock = new TreeMap<Long, Digest>();
        open(broker, partition).forEachBatch((file, position, batch) -> {
            long hash = byBlock.isEmpty() ? 0 : byBlock.lastEntry().getValue().hash();
            for (long field : new long[] {batch.baseOffset(), batch.leaderEpoch(), batch.checksum()}) {
                hash = hash * 1_000_000_007L + field;
            }
            byBlock.put(batch.baseOffset() / BLOCK_OFFSETS, new Digest(batch.endOffset(), hash));
        });
        return List.copyOf(byBlock.values());
    }

    private static long agreedUpTo(Collection<List<Digest>> copies) {
        List<Digest> common = new ArrayList<>(copies.iterator().next());
        copies.forEach(copy -> common.retainAll(Set.copyOf(copy)));
        return endOf(common);
    }

    private static long endOf(List<Digest> copy) {
        return copy.isEmpty() ? 0 : copy.get(copy.size() - 1).lastBatchEnd();
    }

    private StoredLog open(int broker, TopicPartition partition) throws IOException {
        return StoredLog.open(new LocalDisk(), folder(broker, partition));
    }

    private Path folder(int broker, TopicPartition partition) {
        return Objects.requireNonNull(logDirectories.get(broker)).resolve(partition.toString());
    }
}
