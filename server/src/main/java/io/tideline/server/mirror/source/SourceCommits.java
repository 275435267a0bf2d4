package io.tideline.server.mirror.source;

import io.tideline.model.PartitionName;
import java.util.Map;
import java.util.Set;

/**
 * The committed offsets of a source's group.
 *
 * @param unstable the partitions for which an open transaction has committed an offset. They are not in {@code offsets}
 */
public record SourceCommits(Map<PartitionName, Commit> offsets, Set<PartitionName> unstable) {
    /** @param leaderEpoch -1 if the consumer gave none */
    public record Commit(long offset, int leaderEpoch, String metadata) {}
}
