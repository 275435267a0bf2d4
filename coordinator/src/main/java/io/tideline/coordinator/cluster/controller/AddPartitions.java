package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.ApiException;
import io.tideline.model.TopicId;
import io.tideline.replication.state.PartitionState;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A request to add partitions (CreatePartitions) to the topic that has this name when the controller first sees it. */
public final class AddPartitions implements TopicRequest {
    /**
     * Few enough replicas for one ZooKeeper transaction, which also raises the topic's partition count. So a request
     * that is cut short leaves a smaller topic, and never partitions that no topic owns.
     */
    private static final int REPLICAS_PER_STEP = 1_000;

    private final String name;
    private final int total;
    private final List<List<Integer>> chosen;
    private final ReplicaLimit limit;
    private @Nullable Plan plan;

    private record Plan(TopicId topic, int firstNew, List<List<Integer>> replicas) {}

    /**
     * @param chosen the replicas of each new partition, or empty to let the controller place them
     */
    public AddPartitions(String name, int total, List<List<Integer>> chosen, ReplicaLimit limit) {
        this.name = name;
        this.total = total;
        this.chosen = chosen;
        this.limit = limit;
    }

    @Override
    public String name() {
        return name;
    }

    @Override
    public int cost() {
        return plan == null ? Math.max(1, total) : 1;
    }

    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync, ReplicaCounts counts) {
        TopicImage topic = view.topic(name);
        if (topic.isCopying()) {
            throw new ApiException(
                    ErrorCode.INVALID_PARTITION_COUNT,
                    "Topic '%s' gets its partitions from mirror '%s'. Add them at the source, or promote the topic first."
                            .formatted(name, topic.mirror().orElseThrow().name()));
        }
        return next(topic, view, defaultMinInSync, counts);
    }

    List<StoreWrite> next(TopicImage topic, MetadataImage view, int defaultMinInSync, ReplicaCounts counts) {
        if (plan == null) {
            plan = plan(topic, view, counts);
        } else if (!plan.topic().equals(topic.id())) {
            throw new ApiException(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "Topic '" + name + "' was deleted meanwhile.");
        }
        int from = topic.partitions().size();
        if (from >= total) {
            return List.of();
        }
        int to = Math.min(
                total,
                from + Math.max(1, REPLICAS_PER_STEP / plan.replicas().get(0).size()));
        int minInSync = TopicSettings.minInSync(topic.settings(), defaultMinInSync);
        List<Integer> up = ReplicaPlacer.openBrokers(view);
        List<StoreWrite> writes = new ArrayList<>();
        for (int partition = from; partition < to; partition++) {
            PartitionState state =
                    PartitionState.initial(plan.replicas().get(partition - plan.firstNew()), up::contains, minInSync);
            writes.add(
                    StoreWrite.Create.persistent(ZnodePaths.partition(topic.id(), partition), ZnodeValues.of(state)));
        }
        var definition = new ZnodeValues.TopicDefinition(topic.id(), to, topic.settings(), topic.mirror());
        writes.add(new StoreWrite.Update(ZnodePaths.topic(name), ZnodeValues.of(definition), topic.version()));
        return writes;
    }

    private Plan plan(TopicImage topic, MetadataImage view, ReplicaCounts counts) {
        int present = topic.partitions().size();
        if (total <= present || total > CreateTopic.MAX_PARTITIONS) {
            throw new ApiException(
                    ErrorCode.INVALID_PARTITION_COUNT,
                    "Topic '%s' has %d partitions. The new count must be higher, and at most %d, but is %d."
                            .formatted(name, present, CreateTopic.MAX_PARTITIONS, total));
        }
        int replicationFactor = topic.partitions().get(0).targetReplicas().size();
        return new Plan(
                topic.id(),
                present,
                ReplicaPlacer.plan(total - present, replicationFactor, chosen, limit, view, counts));
    }
}
