package io.tideline.client.internal.consumer;

import io.tideline.client.internal.cluster.Backoff;
import io.tideline.model.PartitionName;
import io.tideline.v1.OffsetQuery.Edge;
import java.util.concurrent.atomic.AtomicInteger;
import org.jspecify.annotations.Nullable;

/** One unbroken run of fetches from a partition. It ends with a seek, a failure, or the partition's assignment. */
final class Feed {
    /** One chunk to decode and one on its way keep both threads busy. */
    static final int MAX_CHUNKS = 2;

    static final int NO_EPOCH = -1;

    final PartitionName partition;
    final AtomicInteger unreadChunks = new AtomicInteger();

    /** Where to look for {@link #startOffset} while that is null. */
    final Edge edge;

    volatile @Nullable Long startOffset;

    /** The topic that the offsets belong to, once a fetch has shown it. */
    volatile @Nullable String topicId;

    volatile boolean ended;

    // The rest belongs to the loop.
    final Backoff backoff = new Backoff();
    long nextOffset;

    /**
     * The leader epoch of the batch that reaches to {@link #nextOffset}, by which a leader can tell that it has lost
     * that batch.
     */
    int lastEpoch = NO_EPOCH;

    @Nullable
    Long retryAt;

    @Nullable
    Long failingSince;

    /** The lane that owes this feed an answer, and the id that the answer will bear. */
    @Nullable
    FetchLane lane;

    long requestId;

    private Feed(PartitionName partition, Edge edge) {
        this.partition = partition;
        this.edge = edge;
    }

    static Feed from(PartitionName partition, Edge edge) {
        return new Feed(partition, edge);
    }

    static Feed at(PartitionName partition, long offset, int lastEpoch, @Nullable String topicId) {
        Feed feed = new Feed(partition, Edge.EDGE_UNSPECIFIED);
        feed.startAt(offset);
        feed.lastEpoch = lastEpoch;
        feed.topicId = topicId;
        return feed;
    }

    void startAt(long offset) {
        nextOffset = offset;
        startOffset = offset;
    }
}
