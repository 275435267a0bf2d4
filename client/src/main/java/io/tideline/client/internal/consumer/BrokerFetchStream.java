package io.tideline.client.internal.consumer;

import io.netty.buffer.ByteBuf;
import io.tideline.client.internal.cluster.BrokerStream;
import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchEntry;
import io.tideline.v1.FetchRequest;
import io.tideline.v1.FetchResponse;
import io.tideline.v1.FetchResult;
import io.tideline.v1.ListOffsetsRequest;
import io.tideline.v1.ListOffsetsResponse;
import io.tideline.v1.OffsetQuery;
import io.tideline.v1.RecordsGrpc;
import io.tideline.wire.Framed;
import io.tideline.wire.RecordsMethods;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * The consumer's fetch stream to one broker, which also detects that the broker has gone silent. Fetches are long
 * polls, so an idle partition costs almost nothing, and one probe checks the broker for all of them. It is confined to
 * the event loop.
 */
final class BrokerFetchStream implements BrokerStream.Listener<Framed<FetchResponse>> {
    private static final int MAX_WAIT_MS = 60_000;
    private static final long IDLE_REFRESH_NANOS = 3 * BrokerStream.SILENCE_NANOS;

    private record Fetch(PartitionFetchState fetchState, FetchEntry entry, long sentAt) {}

    private final ClusterConnection cluster;
    private final int brokerId;
    private final Fetcher fetcher;
    private final ConsumerSettings settings;
    private final BrokerStream<FetchRequest, Framed<FetchResponse>> link;
    private final Map<Long, Fetch> unanswered = new HashMap<>();
    private final FetchRequest.Builder request = FetchRequest.newBuilder();
    private final List<PartitionFetchState> unplaced = new ArrayList<>();
    private long nextId;
    private long heardAt = System.nanoTime();
    private long suspectedAt = heardAt;
    private boolean blocked;
    private boolean waiting;
    private boolean probing;

    BrokerFetchStream(ClusterConnection cluster, int brokerId, Fetcher fetcher, ConsumerSettings settings) {
        this.cluster = cluster;
        this.brokerId = brokerId;
        this.fetcher = fetcher;
        this.settings = settings;
        this.link = cluster.link(brokerId, RecordsMethods.FETCH, this);
    }

    int brokerId() {
        return brokerId;
    }

    boolean isReady() {
        boolean ready = link.isReady();
        blocked |= !ready;
        return ready;
    }

    @Nullable
    ApiException lastFailure() {
        return link.lastFailure();
    }

    void fetch(PartitionFetchState fetchState, String topicId, int maxBytes) {
        FetchEntry.Builder entry = FetchEntry.newBuilder()
                .setTopic(fetchState.partition.topic())
                .setPartition(fetchState.partition.partition())
                .setTopicId(topicId)
                .setOffset(fetchState.nextOffset)
                .setReadCommitted(settings.readCommitted)
                .setMaxBytes(maxBytes)
                .setMaxWaitMs(MAX_WAIT_MS);
        if (settings.minFetchBytes > 1) {
            entry.setMinBytes(settings.minFetchBytes).setMaxWaitMs(settings.maxWaitMs);
        }
        add(
                fetchState,
                fetchState.lastEpoch == PartitionFetchState.NO_EPOCH
                        ? entry
                        : entry.setLastEpoch(fetchState.lastEpoch));
    }

    private void add(PartitionFetchState fetchState, FetchEntry.Builder entry) {
        Fetch fetch = new Fetch(fetchState, entry.setId(++nextId).build(), System.nanoTime());
        fetchState.stream = this;
        fetchState.requestId = nextId;
        unanswered.put(nextId, fetch);
        request.addEntries(fetch.entry);
    }

    /** Queues a ListOffsets lookup of the offset at which the partition's fetching starts. */
    void place(PartitionFetchState fetchState) {
        fetchState.stream = this;
        fetchState.requestId = ++nextId;
        unplaced.add(fetchState);
    }

    /** Stops waiting for the partition's response, which will be ignored if it comes. */
    void forget(PartitionFetchState fetchState) {
        unanswered.remove(fetchState.requestId);
        fetchState.stream = null;
    }

    /**
     * Sends the queued requests. Returns whether the stream is waiting for the broker, and so must be checked again.
     */
    boolean flush(long now, boolean reading) {
        link.setReading(reading);
        heardAt = waiting ? heardAt : now;
        waiting = reading && (blocked || !unanswered.isEmpty());
        blocked = false;
        if (waiting) {
            watch(now);
        }
        if (request.getEntriesCount() > 0) {
            link.send(request.build());
            request.clearEntries();
        }
        if (!unplaced.isEmpty()) {
            listOffsets(List.copyOf(unplaced));
            unplaced.clear();
        }
        return waiting;
    }

    private void watch(long now) {
        long silence = now - heardAt;
        if (silence >= BrokerStream.SILENCE_NANOS / 2 && !probing && !unanswered.isEmpty() && link.isReady()) {
            probe(now);
        } else if (silence > cluster.settings().requestTimeout().toNanos() + BrokerStream.SILENCE_NANOS) {
            link.reset();
        } else if (silence >= BrokerStream.SILENCE_NANOS && now - suspectedAt >= BrokerStream.WATCH_NANOS) {
            suspectedAt = now;
            link.suspect();
            fetcher.leaders().refresh();
        }
    }

    /**
     * Replaces one waiting fetch with one that must be answered at once. That would cut a wait for {@code
     * fetch.min.bytes} short, so such a fetch is sent again for the rest of its time. The answer to the fetch that
     * was replaced then shows that the broker is alive.
     */
    private void probe(long now) {
        Fetch replaced = unanswered.values().iterator().next();
        long leftMs = replaced.entry.getMaxWaitMs() - TimeUnit.NANOSECONDS.toMillis(now - replaced.sentAt);
        forget(replaced.fetchState);
        add(
                replaced.fetchState,
                replaced.entry.toBuilder().setMaxWaitMs(settings.minFetchBytes > 1 ? (int) Math.max(0, leftMs) : 0));
        probing = true;
        heardAt = now - BrokerStream.SILENCE_NANOS / 2;
        // A deposed leader in a network partition still answers probes, so metadata is refreshed anyway.
        if (now - suspectedAt >= IDLE_REFRESH_NANOS) {
            suspectedAt = now;
            fetcher.leaders().refresh();
        }
    }

    private void listOffsets(List<PartitionFetchState> fetchStates) {
        var queries = ListOffsetsRequest.newBuilder();
        for (PartitionFetchState fetchState : fetchStates) {
            queries.addQueries(OffsetQuery.newBuilder()
                    .setTopic(fetchState.partition.topic())
                    .setPartition(fetchState.partition.partition())
                    .setReadCommitted(settings.readCommitted)
                    .setEdge(fetchState.edge));
        }
        cluster.call(
                        brokerId,
                        RecordsGrpc.getListOffsetsMethod(),
                        queries.build(),
                        cluster.settings().setupTimeout())
                .whenComplete((response, error) -> cluster.post(() -> onOffsets(fetchStates, response, error)));
    }

    private void onOffsets(
            List<PartitionFetchState> fetchStates, ListOffsetsResponse response, @Nullable Throwable error) {
        for (int i = 0; i < fetchStates.size(); i++) {
            PartitionFetchState fetchState = fetchStates.get(i);
            if (!equals(fetchState.stream) || fetchState.start != null) {
                continue;
            }
            fetchState.stream = null;
            if (error != null) {
                fetcher.onRefused(fetchState, ClientErrors.from(error));
            } else if (response.getResults(i).hasError()) {
                fetcher.onRefused(
                        fetchState, new ApiException(response.getResults(i).getError()));
            } else {
                fetcher.onPlaced(fetchState, OffsetFetcher.positionOf(response.getResults(i)));
            }
        }
    }

    @Override
    public void onReady() {
        fetcher.wake();
    }

    @Override
    public void onMessage(Framed<FetchResponse> message) {
        heardAt = System.nanoTime();
        probing = false;
        try {
            ByteBuf records = message.payload();
            for (FetchResult result : message.header().getResultsList()) {
                boolean framed = result.getSize() >= 0 && result.getSize() <= records.readableBytes();
                ByteBuf batches = records.readSlice(framed ? result.getSize() : records.readableBytes());
                Fetch fetch = unanswered.remove(result.getId());
                if (fetch != null) {
                    fetch.fetchState.stream = null;
                    onResult(fetch, result, framed ? batches : null);
                }
            }
        } finally {
            message.release();
        }
        link.setReading(!fetcher.buffer().isFull());
    }

    private void onResult(Fetch fetch, FetchResult result, @Nullable ByteBuf batches) {
        if (result.hasError()) {
            fetcher.onRefused(fetch.fetchState, new ApiException(result.getError()));
        } else if (batches == null) {
            String message = "Broker %d announced more bytes of %s than it sent."
                    .formatted(brokerId, fetch.fetchState.partition);
            fetcher.onRefused(fetch.fetchState, new ApiException(ErrorCode.CORRUPT_BATCH, message));
        } else {
            fetch.fetchState.topicId = fetch.entry.getTopicId();
            fetcher.onFetched(fetch.fetchState, batches, AbortedRanges.of(result.getAbortedList()));
        }
    }

    @Override
    public void onBroken(ApiException failure) {
        List<Fetch> lost = List.copyOf(unanswered.values());
        unanswered.clear();
        request.clearEntries();
        heardAt = System.nanoTime();
        probing = false;
        for (Fetch fetch : lost) {
            fetch.fetchState.stream = null;
            fetcher.onRefused(fetch.fetchState, failure);
        }
        fetcher.leaders().refresh();
    }

    void close() {
        link.close();
    }
}
