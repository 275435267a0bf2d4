package io.tideline.client.internal.consumer;

import io.netty.buffer.ByteBuf;
import io.tideline.client.internal.cluster.BrokerLink;
import io.tideline.client.internal.cluster.Cluster;
import io.tideline.client.internal.cluster.Failures;
import io.tideline.model.Failure;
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
import org.jspecify.annotations.Nullable;

/**
 * The consumer's fetch stream to one broker, which also detects that the broker has gone silent. Fetches are long
 * polls, so an idle partition costs almost nothing, and one probe checks the broker for all of them. It is confined to
 * the event loop.
 */
final class FetchLane implements BrokerLink.Listener<Framed<FetchResponse>> {
    private static final int MAX_WAIT_MS = 60_000;
    private static final long IDLE_REFRESH_NANOS = 3 * BrokerLink.SILENCE_NANOS;

    private record Fetch(Feed feed, FetchEntry entry) {}

    private final Cluster cluster;
    private final int brokerId;
    private final Fetcher fetcher;
    private final BrokerLink<FetchRequest, Framed<FetchResponse>> link;
    private final Map<Long, Fetch> unanswered = new HashMap<>();
    private final FetchRequest.Builder request = FetchRequest.newBuilder();
    private final List<Feed> unplaced = new ArrayList<>();
    private long nextId;
    private long heardAt = System.nanoTime();
    private long suspectedAt = heardAt;
    private boolean blocked;
    private boolean waiting;
    private boolean probing;

    FetchLane(Cluster cluster, int brokerId, Fetcher fetcher) {
        this.cluster = cluster;
        this.brokerId = brokerId;
        this.fetcher = fetcher;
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
    Failure lastFailure() {
        return link.lastFailure();
    }

    void fetch(Feed feed, String topicId, int maxBytes) {
        FetchEntry.Builder entry = FetchEntry.newBuilder()
                .setTopic(feed.partition.topic())
                .setPartition(feed.partition.partition())
                .setTopicId(topicId)
                .setOffset(feed.nextOffset)
                .setReadCommitted(fetcher.readsCommitted())
                .setMaxBytes(maxBytes)
                .setMaxWaitMs(MAX_WAIT_MS);
        add(feed, feed.lastEpoch == Feed.NO_EPOCH ? entry : entry.setLastEpoch(feed.lastEpoch));
    }

    private void add(Feed feed, FetchEntry.Builder entry) {
        Fetch fetch = new Fetch(feed, entry.setId(++nextId).build());
        feed.lane = this;
        feed.requestId = nextId;
        unanswered.put(nextId, fetch);
        request.addEntries(fetch.entry);
    }

    /** Queues a ListOffsets lookup of the offset at which the partition's fetching starts. */
    void place(Feed feed) {
        feed.lane = this;
        feed.requestId = ++nextId;
        unplaced.add(feed);
    }

    /** Stops waiting for the partition's response, which will be ignored if it comes. */
    void forget(Feed feed) {
        unanswered.remove(feed.requestId);
        feed.lane = null;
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
        if (silence >= BrokerLink.SILENCE_NANOS / 2 && !probing && !unanswered.isEmpty() && link.isReady()) {
            probe(now);
        } else if (silence > cluster.settings().requestTimeout().toNanos() + BrokerLink.SILENCE_NANOS) {
            link.reset();
        } else if (silence >= BrokerLink.SILENCE_NANOS && now - suspectedAt >= BrokerLink.WATCH_NANOS) {
            suspectedAt = now;
            link.suspect();
            fetcher.leaders().refresh();
        }
    }

    /** Replaces one waiting fetch with one that must be answered at once. */
    private void probe(long now) {
        Fetch replaced = unanswered.values().iterator().next();
        forget(replaced.feed);
        add(replaced.feed, replaced.entry.toBuilder().setMaxWaitMs(0));
        probing = true;
        heardAt = now - BrokerLink.SILENCE_NANOS / 2;
        // A deposed leader in a network partition still answers probes, so metadata is refreshed anyway.
        if (now - suspectedAt >= IDLE_REFRESH_NANOS) {
            suspectedAt = now;
            fetcher.leaders().refresh();
        }
    }

    private void listOffsets(List<Feed> feeds) {
        var queries = ListOffsetsRequest.newBuilder();
        for (Feed feed : feeds) {
            queries.addQueries(OffsetQuery.newBuilder()
                    .setTopic(feed.partition.topic())
                    .setPartition(feed.partition.partition())
                    .setReadCommitted(fetcher.readsCommitted())
                    .setEdge(feed.edge));
        }
        cluster.call(
                        brokerId,
                        RecordsGrpc.getListOffsetsMethod(),
                        queries.build(),
                        cluster.settings().setupTimeout())
                .whenComplete((response, error) -> cluster.post(() -> onOffsets(feeds, response, error)));
    }

    private void onOffsets(List<Feed> feeds, ListOffsetsResponse response, @Nullable Throwable error) {
        for (int i = 0; i < feeds.size(); i++) {
            Feed feed = feeds.get(i);
            if (!equals(feed.lane) || feed.startOffset != null) {
                continue;
            }
            feed.lane = null;
            if (error != null) {
                fetcher.onRefused(feed, Failures.from(error));
            } else if (response.getResults(i).hasError()) {
                fetcher.onRefused(feed, new Failure(response.getResults(i).getError()));
            } else {
                fetcher.onPlaced(feed, response.getResults(i).getOffset());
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
                    fetch.feed.lane = null;
                    onResult(fetch, result, framed ? batches : null);
                }
            }
        } finally {
            message.release();
        }
        link.setReading(!fetcher.inbox().isFull());
    }

    private void onResult(Fetch fetch, FetchResult result, @Nullable ByteBuf batches) {
        if (result.hasError()) {
            fetcher.onRefused(fetch.feed, new Failure(result.getError()));
        } else if (batches == null) {
            String message =
                    "Broker %d announced more bytes of %s than it sent.".formatted(brokerId, fetch.feed.partition);
            fetcher.onRefused(fetch.feed, new Failure(ErrorCode.CORRUPT_BATCH, message));
        } else {
            fetch.feed.topicId = fetch.entry.getTopicId();
            fetcher.onFetched(fetch.feed, batches, AbortedRanges.of(result.getAbortedList()));
        }
    }

    @Override
    public void onBroken(Failure failure) {
        List<Fetch> lost = List.copyOf(unanswered.values());
        unanswered.clear();
        request.clearEntries();
        heardAt = System.nanoTime();
        probing = false;
        for (Fetch fetch : lost) {
            fetch.feed.lane = null;
            fetcher.onRefused(fetch.feed, failure);
        }
        fetcher.leaders().refresh();
    }

    void close() {
        link.close();
    }
}
