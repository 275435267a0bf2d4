package io.tideline.server.grpc;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import io.tideline.log.format.AbortEntry;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import io.tideline.loop.Outbox;
import io.tideline.loop.Reply;
import io.tideline.loop.SendCredit;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.fetch.FetchOperation;
import io.tideline.server.fetch.FetchService;
import io.tideline.server.memory.ConnectionMemory;
import io.tideline.v1.AbortedTransaction;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchEntry;
import io.tideline.v1.FetchRequest;
import io.tideline.v1.FetchResponse;
import io.tideline.v1.FetchResult;
import io.tideline.wire.Framed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;

/** The broker's side of one {@code Records.Fetch} call. */
final class FetchStream implements BidiStream.Listener<FetchRequest> {
    private static final int DEFAULT_BYTES = 1 << 20;
    private static final int MAX_BYTES = 8 << 20;

    /** However many aborted transactions fit in this, their list stays within the limit for a message's header. */
    private static final int MAX_COMMITTED_BYTES = 4 << 20;

    private static final int ABORT_BYTES = 32;
    private static final int MAX_WAIT_MS = 300_000;

    private final ClientSession session;
    private final ConnectionMemory memory;
    private final Loop loop;
    private final SendCredit credit = new StreamAndBrokerRoom();
    private final ResultStream<Entry, Framed<FetchResponse>> results;
    /** For each partition, the task that cuts its latest fetch short. */
    private final Map<PartitionName, Runnable> latest = new HashMap<>();

    private FetchStream(ClientSession session, ConnectionMemory memory, BidiStream<Framed<FetchResponse>> link) {
        this.memory = memory;
        this.loop = link.loop();
        this.session = session;
        this.results = new ResultStream<>(link, memory, FetchStream::pack);
    }

    static FetchStream accept(ClientSession session, ConnectionMemory memory, BidiStream<Framed<FetchResponse>> link) {
        link.requestMessage();
        return new FetchStream(session, memory, link);
    }

    @Override
    public void onMessage(FetchRequest request) {
        memory.onFetchRequest();
        results.hold(request.getEntriesCount(), 0);
        request.getEntriesList().forEach(this::start);
    }

    @Override
    public void onReady() {
        results.outbox().flush();
    }

    @Override
    public void onEndOfInput() {
        results.onEndOfInput();
    }

    @Override
    public void onClosed(String reason) {
        results.outbox().close();
        latest.values().forEach(Runnable::run);
        latest.clear();
    }

    private void start(FetchEntry asked) {
        Entry entry = new Entry(asked.getId());
        if (asked.getMinBytes() < 0 || asked.getMaxBytes() < 0 || asked.getMaxWaitMs() < 0) {
            entry.fail(new ApiException(
                    ErrorCode.INVALID_REQUEST, "min_bytes, max_bytes and max_wait_ms must not be negative."));
            return;
        }
        PartitionName partition = new PartitionName(asked.getTopic(), asked.getPartition());
        Runnable replaced = latest.remove(partition);
        if (replaced != null) {
            replaced.run();
        }
        var request = new FetchService.CopyRequest(
                partition,
                Optional.of(asked.getTopicId()).filter(id -> !id.isEmpty()),
                asked.getOffset(),
                asked.hasLastEpoch() ? OptionalInt.of(asked.getLastEpoch()) : OptionalInt.empty(),
                asked.getReadCommitted() ? IsolationLevel.READ_COMMITTED : IsolationLevel.READ_UNCOMMITTED,
                Math.max(1, asked.getMinBytes()),
                asked.getMaxBytes() == 0
                        ? DEFAULT_BYTES
                        : Math.min(asked.getMaxBytes(), asked.getReadCommitted() ? MAX_COMMITTED_BYTES : MAX_BYTES),
                Math.min(asked.getMaxWaitMs(), MAX_WAIT_MS));
        session.fetches().startCopy(request, credit, entry).ifPresent(cutShort -> latest.put(partition, cutShort));
    }

    private static Framed<FetchResponse> pack(List<Entry> entries) {
        FetchResponse.Builder response = FetchResponse.newBuilder();
        List<ByteBuf> records = new ArrayList<>(entries.size());
        for (Entry entry : entries) {
            response.addResults(entry.result);
            records.add(entry.batches);
        }
        return new Framed<>(response.build(), records);
    }

    /** A read needs room both in its stream and in the broker's budget. */
    private final class StreamAndBrokerRoom implements SendCredit {
        @Override
        public boolean reserve(int bytes, Runnable onRoom) {
            if (!results.outbox().reserve(bytes, onRoom)) {
                return false;
            }
            if (memory.tryReserveRead(bytes, () -> loop.execute(onRoom))) {
                return true;
            }
            results.outbox().unreserve(bytes);
            return false;
        }

        @Override
        public void unreserve(int bytes) {
            memory.unreserveRead(bytes);
            results.outbox().unreserve(bytes);
        }
    }

    private final class Entry implements Reply<FetchOperation.Found<CopiedBatches>>, Outbox.Item {
        private final FetchResult.Builder result;
        private ByteBuf batches = Unpooled.EMPTY_BUFFER;

        Entry(long id) {
            this.result = FetchResult.newBuilder().setId(id);
        }

        @Override
        public void ok(FetchOperation.Found<CopiedBatches> found) {
            CopiedBatches copied = found.batches();
            batches = copied == null ? Unpooled.EMPTY_BUFFER : copied.bytes();
            count(batches.readableBytes());
            result.setSize(batches.readableBytes())
                    .setLogStartOffset(found.startOffset())
                    .setHighWatermark(found.highWatermark())
                    .setLastStableOffset(found.lastStableOffset());
            for (AbortEntry abort : copied == null ? List.<AbortEntry>of() : copied.aborted()) {
                result.addAborted(AbortedTransaction.newBuilder()
                        .setProducerId(abort.producerId())
                        .setFirstOffset(abort.firstOffset())
                        .setMarkerOffset(abort.markerOffset()));
            }
            results.outbox().add(this);
        }

        @Override
        public void fail(ApiException failure) {
            result.setError(failure.toProto());
            results.outbox().add(this);
        }

        @Override
        public int bytes() {
            return SMALL_BYTES + batches.readableBytes() + ABORT_BYTES * result.getAbortedCount();
        }

        @Override
        public void release() {
            count(-batches.readableBytes());
            batches.release();
            batches = Unpooled.EMPTY_BUFFER;
            results.release(0);
        }

        /** The records count from here to the outbox's end, and then gRPC's copy of them does. */
        private void count(int change) {
            if (change != 0) {
                memory.addResponseBytes(change);
            }
        }
    }
}
