package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Reassignment;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;

/**
 * A request to start partition reassignments (KIP-455), or to give running ones a new target or throttle. To cancel
 * one, make its original replicas the target. The request is done once they are stored; any controller completes them.
 *
 * @param targets each partition's target replicas, the preferred leader first
 */
public record ReassignPartitions(Map<PartitionName, List<Integer>> targets, OptionalLong bytesPerSecond)
        implements AdminRequest {
    /** A batch is sent whole, so at a lower rate a large one would hold up every reassignment for minutes. */
    public static final long MIN_BYTES_PER_SECOND = 64 << 10;

    public ReassignPartitions {
        if (bytesPerSecond.orElse(MIN_BYTES_PER_SECOND) < MIN_BYTES_PER_SECOND) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "The throttle must be at least %d bytes a second, but is %d."
                            .formatted(MIN_BYTES_PER_SECOND, bytesPerSecond.getAsLong()));
        }
    }

    /** @throws ApiException if the partition does not exist, or cannot be given these replicas */
    public static void check(PartitionName name, List<Integer> target, MetadataImage view) {
        PartitionState state = view.partition(name);
        if (target.isEmpty()
                || Set.copyOf(target).size() != target.size()
                || !view.members().keySet().containsAll(target)) {
            throw new ApiException(
                    ErrorCode.INVALID_REPLICATION_FACTOR,
                    "%s needs one or more different brokers out of %s, but was given %s."
                            .formatted(name, view.members().keySet(), target));
        }
        for (int broker : target) {
            if (!state.replicas().contains(broker) && view.isRetired(broker)) {
                throw new ApiException(
                        ErrorCode.INVALID_REPLICATION_FACTOR,
                        "%s cannot move to broker %d, which is decommissioned. 'tideline cluster undrain %d' undoes that."
                                .formatted(name, broker, broker));
            }
        }
    }

    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        List<StoreWrite> writes = new ArrayList<>();
        targets.forEach((name, target) -> {
            check(name, target, view);
            TopicImage topic = view.topic(name.topic());
            PartitionState state = view.partition(name);
            Reassignment reassignment = new Reassignment(state.restingReplicas(), target, bytesPerSecond);
            if (state.reassignment()
                    .map(reassignment::equals)
                    .orElseGet(() -> state.replicas().equals(target))) {
                return;
            }
            PartitionChangeBuilder leadership = new PartitionChangeBuilder(
                    state, new BrokerAvailabilities(view), TopicSettings.minInSync(topic.settings(), defaultMinInSync));
            leadership.begin(reassignment);
            leadership.settle();
            writes.add(new StoreWrite.Update(
                    ZnodePaths.partition(topic.id(), name.partition()),
                    ZnodeValues.of(leadership.result()),
                    state.version()));
        });
        return writes;
    }
}
