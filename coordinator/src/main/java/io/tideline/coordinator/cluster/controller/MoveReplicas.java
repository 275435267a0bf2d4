package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.Move;
import io.tideline.replication.state.PartitionState;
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
public record MoveReplicas(Map<PartitionName, List<Integer>> targets, OptionalLong bytesPerSecond)
        implements AdminRequest {
    /** A batch is sent whole, so at a lower rate a large one would hold up every reassignment for minutes. */
    public static final long MIN_BYTES_PER_SECOND = 64 << 10;

    public MoveReplicas {
        if (bytesPerSecond.orElse(MIN_BYTES_PER_SECOND) < MIN_BYTES_PER_SECOND) {
            throw new Failure(
                    ErrorCode.INVALID_REQUEST,
                    "The throttle must be at least %d bytes a second, but is %d."
                            .formatted(MIN_BYTES_PER_SECOND, bytesPerSecond.getAsLong()));
        }
    }

    /** @throws Failure if the partition does not exist, or cannot be given these replicas */
    public static void check(PartitionName name, List<Integer> target, ClusterView view) {
        PartitionState state = view.partition(name);
        if (target.isEmpty()
                || Set.copyOf(target).size() != target.size()
                || !view.members().keySet().containsAll(target)) {
            throw new Failure(
                    ErrorCode.INVALID_REPLICATION_FACTOR,
                    "%s needs one or more different brokers out of %s, but was given %s."
                            .formatted(name, view.members().keySet(), target));
        }
        for (int broker : target) {
            if (!state.replicas().contains(broker) && view.isRetired(broker)) {
                throw new Failure(
                        ErrorCode.INVALID_REPLICATION_FACTOR,
                        "%s cannot move to broker %d, which is decommissioned. 'tideline cluster undrain %d' undoes that."
                                .formatted(name, broker, broker));
            }
        }
    }

    @Override
    public List<Write> next(ClusterView view, int defaultMinInSync) {
        List<Write> writes = new ArrayList<>();
        targets.forEach((name, target) -> {
            check(name, target, view);
            Topic topic = view.topic(name.topic());
            PartitionState state = view.partition(name);
            Move move = new Move(state.restingReplicas(), target, bytesPerSecond);
            if (state.move().map(move::equals).orElseGet(() -> state.replicas().equals(target))) {
                return;
            }
            Leadership leadership = new Leadership(
                    state, new BrokerStandings(view), TopicSettings.minInSync(topic.settings(), defaultMinInSync));
            leadership.begin(move);
            leadership.settle();
            writes.add(new Write.Update(
                    Paths.partition(topic.id(), name.partition()), Values.of(leadership.result()), state.version()));
        });
        return writes;
    }
}
