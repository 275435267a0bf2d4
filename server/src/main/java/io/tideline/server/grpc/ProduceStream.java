package io.tideline.server.grpc;

import io.netty.buffer.ByteBuf;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Outbox;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.Acks;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.memory.ConnectionMemory;
import io.tideline.server.produce.ProducePipeline;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.ProduceEntry;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.ProduceResult;
import io.tideline.wire.Framed;
import java.util.List;
import java.util.Optional;

/** The broker's side of one {@code Records.Produce} call. */
final class ProduceStream implements BidiStream.Listener<Framed<ProduceRequest>> {
    private static final int DEFAULT_TIMEOUT_MS = 30_000;
    private static final int MAX_TIMEOUT_MS = 300_000;

    private final ProducePipeline pipeline;
    private final ResultStream<Entry, ProduceResponse> results;

    private ProduceStream(ClientSession session, ConnectionMemory memory, BidiStream<ProduceResponse> link) {
        this.pipeline = session.newProducePipeline(link.loop(), memory);
        this.results = new ResultStream<>(link, memory, ProduceStream::pack);
    }

    static ProduceStream accept(ClientSession session, ConnectionMemory memory, BidiStream<ProduceResponse> link) {
        link.requestMessage();
        return new ProduceStream(session, memory, link);
    }

    @Override
    public void onMessage(Framed<ProduceRequest> message) {
        ProduceRequest request = message.header();
        if (request.getEntriesCount() > RequestLimits.MAX_ENTRIES) {
            message.release();
            throw RequestLimits.tooManyEntries(request.getEntriesCount());
        }
        ByteBuf payload = message.payload();
        Optional<ApiException> malformed = check(request, payload.readableBytes());
        results.hold(request.getEntriesCount(), malformed.isEmpty() ? payload.readableBytes() : 0);
        Acks acks = request.getAcks() == io.tideline.v1.Acks.ACKS_ALL ? Acks.ALL : Acks.LEADER;
        boolean wantsResult = request.getAcks() != io.tideline.v1.Acks.ACKS_NONE;
        int timeoutMs =
                request.getTimeoutMs() == 0 ? DEFAULT_TIMEOUT_MS : Math.min(request.getTimeoutMs(), MAX_TIMEOUT_MS);
        ProducePipeline.Transaction transaction = request.getTransactionalId().isEmpty()
                ? null
                : new ProducePipeline.Transaction(request.getTransactionalId(), true);
        try {
            for (ProduceEntry entry : request.getEntriesList()) {
                if (malformed.isPresent()) {
                    new Entry(entry.getId(), 0, true).fail(malformed.get());
                    continue;
                }
                PartitionName partition = new PartitionName(entry.getTopic(), entry.getPartition());
                pipeline.append(
                        new ProducePipeline.Write(
                                partition, payload.readRetainedSlice(entry.getSize()), acks, timeoutMs, transaction),
                        new Entry(entry.getId(), entry.getSize(), wantsResult));
            }
        } finally {
            message.release();
        }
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
    }

    private static Optional<ApiException> check(ProduceRequest request, int recordBytes) {
        if (request.getAcks() == io.tideline.v1.Acks.UNRECOGNIZED || request.getTimeoutMs() < 0) {
            return invalid("The request has acks %d and timeout_ms %d."
                    .formatted(request.getAcksValue(), request.getTimeoutMs()));
        }
        long announced = 0;
        for (ProduceEntry entry : request.getEntriesList()) {
            if (entry.getSize() < 0) {
                return invalid("An entry has the size " + entry.getSize() + ".");
            }
            announced += entry.getSize();
        }
        return announced == recordBytes
                ? Optional.empty()
                : invalid(
                        "The entries' sizes add up to %d, but records has %d bytes.".formatted(announced, recordBytes));
    }

    private static Optional<ApiException> invalid(String problem) {
        return Optional.of(new ApiException(ErrorCode.INVALID_REQUEST, problem + " Nothing of it was stored."));
    }

    private static ProduceResponse pack(List<Entry> entries) {
        ProduceResponse.Builder response = ProduceResponse.newBuilder();
        entries.forEach(entry -> response.addResults(entry.result));
        return response.build();
    }

    private final class Entry implements Reply<AppendInfo>, Outbox.Item {
        private final ProduceResult.Builder result;
        private final int size;
        private final boolean wantsResult;

        Entry(long id, int size, boolean wantsResult) {
            this.result = ProduceResult.newBuilder().setId(id);
            this.size = size;
            this.wantsResult = wantsResult;
        }

        @Override
        public void ok(AppendInfo appended) {
            if (wantsResult) {
                result.setBaseOffset(appended.baseOffset());
                appended.logAppendTimeMs().ifPresent(result::setLogAppendTimeMs);
                results.outbox().add(this);
            } else {
                release();
            }
        }

        @Override
        public void fail(ApiException failure) {
            result.setError(failure.toProto());
            results.outbox().add(this);
        }

        @Override
        public void release() {
            results.release(size);
        }
    }
}
