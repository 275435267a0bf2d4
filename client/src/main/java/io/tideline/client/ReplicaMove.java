package io.tideline.client;

import io.tideline.internal.PartitionMove;
import java.util.List;

/**
 * The reassignment of one partition.
 *
 * @param from the brokers that have its replicas now. {@link Admin#startMoves} ignores them
 * @param to the brokers that are to have them, with the preferred leader first
 */
public record ReplicaMove(TopicPartition partition, List<Integer> from, List<Integer> to) {
    public ReplicaMove {
        from = List.copyOf(from);
        to = List.copyOf(to);
    }

    static ReplicaMove of(PartitionMove move) {
        return new ReplicaMove(
                new TopicPartition(move.getTopic(), move.getPartition()), move.getFromList(), move.getToList());
    }

    PartitionMove toProto() {
        return PartitionMove.newBuilder()
                .setTopic(partition.topic())
                .setPartition(partition.partition())
                .addAllTo(to)
                .build();
    }
}
