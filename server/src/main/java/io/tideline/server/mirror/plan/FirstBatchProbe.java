package io.tideline.server.mirror.plan;

import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.server.mirror.sync.LoopFutures;
import io.tideline.server.mirror.sync.MirrorTarget;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * The fetch of each partition's first batch, which shows whether the login may read it, and whether the log begins with
 * messages of a format before v2. A log's oldest messages have its oldest format.
 */
final class FirstBatchProbe {
    private final SourceCluster source;
    private final MirrorTarget target;
    private final long deadlineMs;
    private final Set<String> denied = new TreeSet<>();
    private final Set<String> oldFormat = new TreeSet<>();
    private final Set<String> unchecked = new TreeSet<>();

    FirstBatchProbe(SourceCluster source, MirrorTarget target, long deadlineMs) {
        this.source = source;
        this.target = target;
        this.deadlineMs = deadlineMs;
    }

    CompletableFuture<Void> run(
            List<SourceMetadata.Topic> topics, Map<PartitionName, SourceOffsets> offsets, PlanFindings findings) {
        Map<Integer, List<SourcePosition>> byLeader = new TreeMap<>();
        for (SourceMetadata.Topic topic : topics) {
            for (PartitionName name : topic.partitionNames()) {
                SourceMetadata.Partition partition = topic.partitions().get(name.partition());
                SourceOffsets bounds = offsets.get(name);
                if (bounds == null || partition.leader() == SourceMetadata.NO_LEADER) {
                    unchecked.add(name.toString());
                } else {
                    byLeader.computeIfAbsent(partition.leader(), leader -> new ArrayList<>())
                            .add(new SourcePosition(
                                    name,
                                    topic.id(),
                                    partition.leaderEpoch(),
                                    bounds.logStart(),
                                    SourcePosition.NO_EPOCH));
                }
            }
        }
        return LoopFutures.all(byLeader.entrySet().stream()
                        .map(led -> probe(
                                led.getKey(), led.getValue(), led.getValue().size())))
                .thenRun(() -> {
                    findings.obstacle(
                            "The mirror's login may not read %s. Allow it Read on the topics at the source.", denied);
                    findings.obstacle(
                            "Only messages in the format v2 can be copied, and there are older ones in %s. Delete those records at the source, or leave the topics out.",
                            oldFormat);
                    findings.warning(
                            "The source's leaders did not answer in time for %s, so the plan may lack something about them.",
                            unchecked);
                });
    }

    /**
     * A fetch of one byte brings the batch of only one partition, but the refusals of all. So the first asks for all, and
     * each later one for the next that has records.
     */
    private CompletableFuture<Void> probe(int leader, List<SourcePosition> left, int count) {
        if (left.isEmpty() || target.nowMs() - deadlineMs > 0) {
            left.forEach(position -> unchecked.add(position.partition().toString()));
            return LoopFutures.done();
        }
        List<SourcePosition> asked = List.copyOf(left.subList(0, count));
        left.subList(0, count).clear();
        CompletableFuture<Void> fetch = target.futures()
                .<SourceFetch>call(reply -> source.fetch(leader, asked, 1, 0, reply))
                .thenAccept(fetched -> {
                    try (fetched) {
                        for (SourcePosition position : asked) {
                            if (!settles(position, fetched.partitions().get(position.partition()))) {
                                if (count > 1) {
                                    left.add(position);
                                } else {
                                    unchecked.add(position.partition().toString());
                                }
                            }
                        }
                    }
                });
        return LoopFutures.reporting(
                        fetch,
                        failure -> asked.forEach(
                                position -> unchecked.add(position.partition().toString())))
                .thenCompose(done -> probe(leader, left, 1));
    }

    private boolean settles(SourcePosition position, SourceFetch.@Nullable Result result) {
        if (result instanceof SourceFetch.Refused refused) {
            if (refused.cause() == SourceFetch.Cause.NOT_AUTHORIZED) {
                denied.add(position.partition().topic());
                return true;
            }
            return refused.cause() == SourceFetch.Cause.OLD_FORMAT
                    && oldFormat.add(position.partition().toString());
        }
        return result instanceof SourceFetch.Batches batches
                && (batches.bytes().hasRemaining() || batches.offsets().highWatermark() <= position.offset());
    }
}
