package io.tideline.client.internal.consumer;

import io.netty.buffer.ByteBuf;
import io.tideline.client.internal.cluster.Alarm;
import io.tideline.client.internal.cluster.BrokerLink;
import io.tideline.client.internal.cluster.Cluster;
import io.tideline.client.internal.cluster.Failures;
import io.tideline.client.internal.cluster.LeaderTracker;
import io.tideline.client.internal.cluster.StallLog;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** The consumer's fetcher, on the event loop. It keeps one fetch in flight for each partition that has buffer space. */
final class Fetcher implements LeaderTracker.Listener {
    private final Cluster cluster;
    private final ConsumerSettings settings;
    private final Alarm alarm;
    private final Inbox inbox;
    private final LeaderTracker leaders;
    private final StallLog stallLog = new StallLog();
    private final Set<Feed> feeds = new HashSet<>();
    private final Map<Integer, FetchLane> lanes = new HashMap<>();

    /** The partitions with no request outstanding. */
    private final Deque<Feed> due = new ArrayDeque<>();

    private boolean closed;

    Fetcher(Cluster cluster, ConsumerSettings settings) {
        this.cluster = cluster;
        this.settings = settings;
        this.alarm = new Alarm(cluster, this::runPass);
        this.inbox = new Inbox(settings.prefetchBytes, alarm::wake);
        this.leaders = new LeaderTracker(cluster, this);
    }

    Inbox inbox() {
        return inbox;
    }

    boolean readsCommitted() {
        return settings.readCommitted;
    }

    LeaderTracker leaders() {
        return leaders;
    }

    void wake() {
        alarm.wake();
    }

    void start(List<Feed> started) {
        feeds.addAll(started);
        due.addAll(started);
        wake();
    }

    void drop(Feed feed) {
        feeds.remove(feed);
        if (feed.lane != null) {
            feed.lane.forget(feed);
        }
    }

    private void runPass() {
        if (closed) {
            return;
        }
        long now = System.nanoTime();
        boolean room = !inbox.isFull();
        for (int left = room ? due.size() : 0; left > 0; left--) {
            Feed feed = due.remove();
            if (feeds.contains(feed) && !request(feed, now)) {
                due.add(feed);
            }
        }
        for (FetchLane lane : lanes.values()) {
            if (lane.flush(now, room)) {
                alarm.setFor(now + BrokerLink.WATCH_NANOS);
            }
        }
    }

    /** Queues the partition's next request. Returns false if it must wait; what it waits for wakes the fetcher. */
    private boolean request(Feed feed, long now) {
        if (feed.unreadChunks.get() >= Feed.MAX_CHUNKS) {
            return false;
        }
        PartitionName partition = feed.partition;
        Integer leader = leaders.table().leaderOf(partition);
        String topicId = leaders.table().idOf(partition.topic());
        if (leader == null || topicId == null) {
            failing(feed, leaders.whyNoLeader(partition), now);
            leaders.refresh(partition.topic());
            return false;
        }
        if (feed.topicId != null && !topicId.equals(feed.topicId)) {
            String message =
                    "Topic '%s' was deleted and created again, so the position in %s means nothing. Seek first.";
            stop(feed, new Failure(ErrorCode.OFFSET_OUT_OF_RANGE, message.formatted(partition.topic(), partition)));
            return true;
        }
        if (feed.retryAt != null && feed.retryAt - now > 0) {
            alarm.setFor(feed.retryAt);
            return false;
        }
        FetchLane lane = lanes.computeIfAbsent(leader, id -> new FetchLane(cluster, id, this));
        if (!lane.isReady()) {
            Failure broken = lane.lastFailure();
            if (broken != null) {
                failing(feed, broken, now);
            }
            return false;
        }
        if (feed.startOffset == null) {
            lane.place(feed);
        } else {
            int share = settings.prefetchBytes / Feed.MAX_CHUNKS / feeds.size();
            lane.fetch(feed, topicId, Math.max(1, Math.min(share, settings.partitionFetchBytes)));
        }
        return true;
    }

    private void failing(Feed feed, Failure cause, long now) {
        feed.failingSince = feed.failingSince == null ? now : feed.failingSince;
        stallLog.stalled(feed.partition, cause, feed.failingSince, now);
    }

    void onPlaced(Feed feed, long offset) {
        feed.startAt(offset);
        again(feed);
    }

    /** Handles fetched batches. The caller keeps its own reference to {@code batches}. */
    void onFetched(Feed feed, ByteBuf batches, AbortedRanges aborted) {
        feed.backoff.reset();
        feed.failingSince = null;
        if (!batches.isReadable()) {
            again(feed);
            return;
        }
        ByteBuffer bytes = batches.nioBuffer();
        BatchView batch = new BatchView();
        int at = 0;
        while (at < bytes.limit() && batch.wrap(bytes, at).isFramedWithin(bytes.limit() - at)) {
            if (batch.endOffset() > feed.nextOffset) {
                feed.nextOffset = batch.endOffset();
                feed.lastEpoch = batch.leaderEpoch();
            }
            at += batch.sizeInBytes();
        }
        // If the last batch is cut short, fetching stops, and the reader reports the corruption when it gets there.
        boolean whole = at == bytes.limit();
        inbox.add(new Arrival.Chunk(feed, batches.retain(), aborted));
        if (whole) {
            again(feed);
        }
    }

    void onRefused(Feed feed, Failure failure) {
        long now = System.nanoTime();
        failing(feed, failure, now);
        // A storage failure is retried for a while, since another replica may take over. If it lasts, it is reported.
        boolean retriable = failure.code() == ErrorCode.STORAGE_FAILURE
                ? feed.failingSince != null
                        && now - feed.failingSince
                                < cluster.settings().requestTimeout().toNanos()
                : Failures.isRetriableOnStream(failure);
        if (!retriable) {
            stop(feed, failure);
            return;
        }
        feed.retryAt = leaders.onRefusal(feed.partition, failure) ? null : now + feed.backoff.nextNanos();
        again(feed);
    }

    private void again(Feed feed) {
        due.add(feed);
        wake();
    }

    private void stop(Feed feed, Failure failure) {
        drop(feed);
        inbox.add(new Arrival.Stop(feed, Failures.withOutcome(failure, false)));
    }

    @Override
    public void onRefreshed() {
        for (Feed feed : List.copyOf(feeds)) {
            int partitions = leaders.table().partitionCount(feed.partition.topic());
            Integer leader = leaders.table().leaderOf(feed.partition);
            if (partitions > 0 && feed.partition.partition() >= partitions) {
                stop(feed, Failures.noSuchPartition(feed.partition, partitions));
            } else if (feed.lane != null && leader != null && leader != feed.lane.brokerId()) {
                feed.lane.forget(feed);
                due.add(feed);
            }
        }
        wake();
    }

    @Override
    public void onTopicFailed(String topic, Failure failure) {
        for (Feed feed : List.copyOf(feeds)) {
            if (feed.partition.topic().equals(topic)) {
                stop(feed, failure);
            }
        }
    }

    void close() {
        closed = true;
        leaders.close();
        lanes.values().forEach(FetchLane::close);
    }
}
