package io.tideline.client.internal.consumer;

import io.netty.buffer.ByteBuf;
import io.tideline.client.internal.cluster.BrokerStream;
import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.LeaderTracker;
import io.tideline.client.internal.cluster.StallLog;
import io.tideline.client.internal.cluster.Wakeup;
import io.tideline.model.ApiException;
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
    private final ClusterConnection cluster;
    private final ConsumerSettings settings;
    private final Wakeup wakeup;
    private final FetchBuffer buffer;
    private final LeaderTracker leaders;
    private final StallLog stallLog = new StallLog();
    private final Set<PartitionFetchState> fetchStates = new HashSet<>();
    private final Map<Integer, BrokerFetchStream> streams = new HashMap<>();

    /** The partitions with no request outstanding. */
    private final Deque<PartitionFetchState> due = new ArrayDeque<>();

    private boolean closed;

    Fetcher(ClusterConnection cluster, ConsumerSettings settings) {
        this.cluster = cluster;
        this.settings = settings;
        this.wakeup = new Wakeup(cluster, this::runPass);
        this.buffer = new FetchBuffer(settings.prefetchBytes, wakeup::wake);
        this.leaders = new LeaderTracker(cluster, this);
    }

    FetchBuffer buffer() {
        return buffer;
    }

    LeaderTracker leaders() {
        return leaders;
    }

    void wake() {
        wakeup.wake();
    }

    void start(List<PartitionFetchState> started) {
        fetchStates.addAll(started);
        due.addAll(started);
        wake();
    }

    void drop(PartitionFetchState fetchState) {
        fetchStates.remove(fetchState);
        if (fetchState.stream != null) {
            fetchState.stream.forget(fetchState);
        }
    }

    private void runPass() {
        if (closed) {
            return;
        }
        long now = System.nanoTime();
        boolean room = !buffer.isFull();
        for (int left = room ? due.size() : 0; left > 0; left--) {
            PartitionFetchState fetchState = due.remove();
            if (fetchStates.contains(fetchState) && !request(fetchState, now)) {
                due.add(fetchState);
            }
        }
        for (BrokerFetchStream stream : streams.values()) {
            if (stream.flush(now, room)) {
                wakeup.setFor(now + BrokerStream.WATCH_NANOS);
            }
        }
    }

    /** Queues the partition's next request. Returns false if it must wait; what it waits for wakes the fetcher. */
    private boolean request(PartitionFetchState fetchState, long now) {
        if (fetchState.unreadChunks.get() >= PartitionFetchState.MAX_CHUNKS) {
            return false;
        }
        PartitionName partition = fetchState.partition;
        Integer leader = leaders.table().leaderOf(partition);
        String topicId = leaders.table().idOf(partition.topic());
        if (leader == null || topicId == null) {
            failing(fetchState, leaders.whyNoLeader(partition), now);
            leaders.refresh(partition.topic());
            return false;
        }
        if (fetchState.topicId != null && !topicId.equals(fetchState.topicId)) {
            String message =
                    "Topic '%s' was deleted and created again, so the position in %s means nothing. Seek first.";
            stop(
                    fetchState,
                    new ApiException(ErrorCode.OFFSET_OUT_OF_RANGE, message.formatted(partition.topic(), partition)));
            return true;
        }
        if (fetchState.retryAt != null && fetchState.retryAt - now > 0) {
            wakeup.setFor(fetchState.retryAt);
            return false;
        }
        BrokerFetchStream stream =
                streams.computeIfAbsent(leader, id -> new BrokerFetchStream(cluster, id, this, settings));
        if (!stream.isReady()) {
            ApiException broken = stream.lastFailure();
            if (broken != null) {
                failing(fetchState, broken, now);
            }
            return false;
        }
        if (fetchState.start == null) {
            stream.place(fetchState);
        } else {
            int share = settings.prefetchBytes / PartitionFetchState.MAX_CHUNKS / fetchStates.size();
            stream.fetch(fetchState, topicId, Math.max(1, Math.min(share, settings.partitionFetchBytes)));
        }
        return true;
    }

    private void failing(PartitionFetchState fetchState, ApiException cause, long now) {
        fetchState.failingSince = fetchState.failingSince == null ? now : fetchState.failingSince;
        stallLog.stalled(fetchState.partition, cause, fetchState.failingSince, now);
    }

    void onPlaced(PartitionFetchState fetchState, FetchPosition position) {
        fetchState.startAt(position);
        again(fetchState);
    }

    /** Handles fetched batches. The caller keeps its own reference to {@code batches}. */
    void onFetched(PartitionFetchState fetchState, ByteBuf batches, AbortedRanges aborted) {
        fetchState.backoff.reset();
        fetchState.failingSince = null;
        if (!batches.isReadable()) {
            again(fetchState);
            return;
        }
        ByteBuffer bytes = batches.nioBuffer();
        BatchView batch = new BatchView();
        int at = 0;
        while (at < bytes.limit() && batch.wrap(bytes, at).isFramedWithin(bytes.limit() - at)) {
            if (batch.endOffset() > fetchState.nextOffset) {
                fetchState.nextOffset = batch.endOffset();
                fetchState.lastEpoch = batch.leaderEpoch();
            }
            at += batch.sizeInBytes();
        }
        // If the last batch is cut short, fetching stops, and the reader reports the corruption when it gets there.
        boolean whole = at == bytes.limit();
        buffer.add(new CompletedFetch.Chunk(fetchState, batches.retain(), aborted));
        if (whole) {
            again(fetchState);
        }
    }

    void onRefused(PartitionFetchState fetchState, ApiException failure) {
        long now = System.nanoTime();
        failing(fetchState, failure, now);
        // A storage failure is retried for a while, since another replica may take over. If it lasts, it is reported.
        boolean retriable = failure.code() == ErrorCode.STORAGE_FAILURE
                ? fetchState.failingSince != null
                        && now - fetchState.failingSince
                                < cluster.settings().requestTimeout().toNanos()
                : ClientErrors.isRetriableOnStream(failure);
        if (!retriable) {
            stop(fetchState, failure);
            return;
        }
        fetchState.retryAt =
                leaders.onRefusal(fetchState.partition, failure) ? null : now + fetchState.backoff.nextNanos();
        again(fetchState);
    }

    private void again(PartitionFetchState fetchState) {
        due.add(fetchState);
        wake();
    }

    private void stop(PartitionFetchState fetchState, ApiException failure) {
        drop(fetchState);
        buffer.add(new CompletedFetch.Stop(fetchState, ClientErrors.withOutcome(failure, false)));
    }

    @Override
    public void onRefreshed() {
        for (PartitionFetchState fetchState : List.copyOf(fetchStates)) {
            int partitions = leaders.table().partitionCount(fetchState.partition.topic());
            Integer leader = leaders.table().leaderOf(fetchState.partition);
            if (partitions > 0 && fetchState.partition.partition() >= partitions) {
                stop(fetchState, ClientErrors.noSuchPartition(fetchState.partition, partitions));
            } else if (fetchState.stream != null && leader != null && leader != fetchState.stream.brokerId()) {
                fetchState.stream.forget(fetchState);
                due.add(fetchState);
            }
        }
        wake();
    }

    @Override
    public void onTopicFailed(String topic, ApiException failure) {
        for (PartitionFetchState fetchState : List.copyOf(fetchStates)) {
            if (fetchState.partition.topic().equals(topic)) {
                stop(fetchState, failure);
            }
        }
    }

    void close() {
        closed = true;
        leaders.close();
        streams.values().forEach(BrokerFetchStream::close);
    }
}
