package io.tideline.server.mirror.source;

import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;

/**
 * Where to fetch a source's partition from.
 *
 * @param topicId the topic's id at the source
 * @param currentLeaderEpoch the epoch of the source's leader by its metadata, or {@link #NO_EPOCH} to take any leader
 * @param lastFetchedEpoch the epoch of the batch before {@code offset}, by which the source finds a divergence, or {@link
 *     #NO_EPOCH}
 */
public record SourcePosition(
        PartitionName partition, TopicId topicId, int currentLeaderEpoch, long offset, int lastFetchedEpoch) {
    public static final int NO_EPOCH = -1;
}
