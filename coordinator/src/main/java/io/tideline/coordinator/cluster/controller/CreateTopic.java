package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.ApiException;
import io.tideline.model.TopicId;
import io.tideline.model.TopicNames;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.TopicMirror;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A request to create a topic.
 *
 * @param id a new random id. The request knows that it has succeeded when it finds this id stored.
 * @param chosen each partition's replicas, or empty to let the controller place them
 */
public record CreateTopic(
        String name,
        TopicId id,
        int partitions,
        int replicationFactor,
        List<List<Integer>> chosen,
        Map<String, String> settings,
        ReplicaLimit limit)
        implements TopicRequest {
    public static final int MAX_PARTITIONS = 100_000;

    /** @throws ApiException for a name, a count or a setting that no cluster would take */
    public CreateTopic {
        TopicNames.check(name);
        if (partitions < 1 || partitions > MAX_PARTITIONS) {
            throw new ApiException(
                    ErrorCode.INVALID_PARTITION_COUNT,
                    "A topic has 1 to %d partitions, not %d.".formatted(MAX_PARTITIONS, partitions));
        }
        settings = TopicSettings.check(settings, List.of()).asText();
    }

    @Override
    public int cost() {
        return partitions;
    }

    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync, ReplicaCounts counts) {
        return next(view, defaultMinInSync, counts, Optional.empty());
    }

    List<StoreWrite> next(
            MetadataImage view, int defaultMinInSync, ReplicaCounts counts, Optional<TopicMirror> mirror) {
        TopicImage existing = view.topics().get(name);
        if (existing != null) {
            if (existing.id().equals(id)) {
                return List.of();
            }
            throw new ApiException(ErrorCode.TOPIC_ALREADY_EXISTS, "Topic '" + name + "' already exists.");
        }
        TopicSettings.checkLevel(settings, view.level());
        int minInSync = TopicSettings.minInSync(settings, defaultMinInSync);
        List<List<Integer>> replicas = ReplicaPlacer.plan(partitions, replicationFactor, chosen, limit, view, counts);
        List<Integer> up = ReplicaPlacer.openBrokers(view);
        List<StoreWrite> writes = new ArrayList<>();
        writes.add(StoreWrite.Create.persistent(ZnodePaths.partitionsOf(id), ZnodeValues.marker()));
        for (int partition = 0; partition < partitions; partition++) {
            PartitionState state = PartitionState.initial(replicas.get(partition), up::contains, minInSync);
            writes.add(StoreWrite.Create.persistent(ZnodePaths.partition(id, partition), ZnodeValues.of(state)));
        }
        // The topic's znode comes last, because a large topic takes several transactions and this one makes it exist.
        writes.add(StoreWrite.Create.persistent(
                ZnodePaths.topic(name),
                ZnodeValues.of(new ZnodeValues.TopicDefinition(id, partitions, settings, mirror))));
        return writes;
    }
}
