package io.tideline.client;

import io.tideline.v1.PartitionMetadata;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/** A partition's leader, replicas and ISR, as broker ids, and its offsets. */
public final class PartitionDescription {
    private final PartitionMetadata partition;
    private final Optional<PartitionOffsets> offsets;

    PartitionDescription(PartitionMetadata partition, io.tideline.v1.@Nullable PartitionOffsets offsets) {
        this.partition = partition;
        this.offsets = Optional.ofNullable(offsets).map(PartitionOffsets::new);
    }

    public int partition() {
        return partition.getPartition();
    }

    /** The leader's broker id. Empty while the partition has no leader. */
    public OptionalInt leader() {
        return partition.hasLeaderId() ? OptionalInt.of(partition.getLeaderId()) : OptionalInt.empty();
    }

    public int leaderEpoch() {
        return partition.getLeaderEpoch();
    }

    /** The assigned replicas. The first is the preferred leader. */
    public List<Integer> replicas() {
        return List.copyOf(partition.getReplicasList());
    }

    /** The in-sync replicas. */
    public List<Integer> isr() {
        return List.copyOf(partition.getIsrList());
    }

    /** The offsets. Empty if the leader did not report them in time, and in the results of {@link Admin#listTopics}. */
    public Optional<PartitionOffsets> offsets() {
        return offsets;
    }

    @Override
    public String toString() {
        return "%d: leader %s, epoch %d, replicas %s, isr %s"
                .formatted(
                        partition(),
                        partition.hasLeaderId() ? partition.getLeaderId() : "none",
                        leaderEpoch(),
                        replicas(),
                        isr());
    }
}
