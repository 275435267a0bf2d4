package io.tideline.client.fake;

import com.google.protobuf.ByteString;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.tideline.model.ApiException;
import io.tideline.record.BatchValidator;
import io.tideline.record.BatchView;
import io.tideline.v1.Acks;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchEntry;
import io.tideline.v1.FetchRequest;
import io.tideline.v1.FetchResponse;
import io.tideline.v1.FetchResult;
import io.tideline.v1.InitProducerRequest;
import io.tideline.v1.InitProducerResponse;
import io.tideline.v1.ListOffsetsRequest;
import io.tideline.v1.ListOffsetsResponse;
import io.tideline.v1.OffsetQuery;
import io.tideline.v1.ProduceEntry;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResponse;
import io.tideline.v1.ProduceResult;
import io.tideline.v1.RecordsGrpc;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Consumer;

/** The {@code Records} service of a {@link FakeBroker}. */
final class FakeRecords extends RecordsGrpc.RecordsImplBase {
    private static final int MAX_BATCH_BYTES = 100_000;

    private final FakeBroker broker;
    private final Map<StreamObserver<FetchResponse>, Map<String, FetchEntry>> waiting = new HashMap<>();

    FakeRecords(FakeBroker broker) {
        this.broker = broker;
    }

    @Override
    public void initProducer(InitProducerRequest request, StreamObserver<InitProducerResponse> caller) {
        broker.answer(
                caller,
                () -> broker.cluster.refusesRights
                        ? InitProducerResponse.newBuilder()
                                .setError(FakeCluster.noRight().toProto())
                                .build()
                        : InitProducerResponse.newBuilder()
                                .setProducerId(++broker.cluster.lastId)
                                .build());
    }

    @Override
    public StreamObserver<ProduceRequest> produce(StreamObserver<ProduceResponse> caller) {
        return stream(caller, request -> {
            broker.produceMessages.incrementAndGet();
            var response = ProduceResponse.newBuilder();
            int at = 0;
            for (ProduceEntry entry : request.getEntriesList()) {
                ProduceResult result = append(
                        request.getTransactionalId(),
                        entry,
                        request.getRecords().substring(at, at + entry.getSize()));
                at += entry.getSize();
                if (result.hasError() || request.getAcks() != Acks.ACKS_NONE) {
                    response.addResults(0, result); // Backwards, since any order is allowed.
                }
            }
            if (!broker.losesResults) {
                caller.onNext(response.build());
            }
        });
    }

    private ProduceResult append(String transactionalId, ProduceEntry entry, ByteString bytes) {
        var result = ProduceResult.newBuilder().setId(entry.getId());
        try {
            FakePartition partition = broker.led(entry.getTopic(), entry.getPartition());
            ByteBuffer batch = ByteBuffer.wrap(bytes.toByteArray());
            BatchValidator.validate(batch, MAX_BATCH_BYTES);
            ApiException refusal = broker.refusal;
            if (refusal != null) {
                throw refusal;
            }
            BatchView view = BatchView.of(batch);
            if (view.isTransactional()) {
                broker.cluster.transactions.confirm(transactionalId, view.producerId(), view.producerEpoch());
            }
            return result.setBaseOffset(partition.produce(batch)).build();
        } catch (ApiException failure) {
            return result.setError(failure.toProto()).build();
        }
    }

    @Override
    public StreamObserver<FetchRequest> fetch(StreamObserver<FetchResponse> caller) {
        return stream(caller, request -> {
            broker.fetchRequests.incrementAndGet();
            var fetches = waiting.computeIfAbsent(caller, c -> new LinkedHashMap<>());
            request.getEntriesList().forEach(entry -> fetches.put(entry.getTopic() + entry.getPartition(), entry));
            answerFetches();
        });
    }

    void answerFetches() {
        broker.handle(() -> Map.copyOf(waiting).forEach((caller, fetches) -> {
            var response = FetchResponse.newBuilder();
            fetches.values().removeIf(entry -> answer(entry, response));
            if (response.getResultsCount() > 0) {
                broker.fetchedBytes.addAndGet(response.getRecords().size());
                caller.onNext(response.build());
            }
        }));
    }

    private boolean answer(FetchEntry entry, FetchResponse.Builder response) {
        var result = FetchResult.newBuilder().setId(entry.getId());
        try {
            if (!broker.cluster.topic(entry.getTopic()).id().equals(entry.getTopicId())) {
                throw new ApiException(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "That topic is gone.");
            }
            FakePartition partition = broker.led(entry.getTopic(), entry.getPartition());
            if (entry.hasLastEpoch() && partition.endOfEpoch(entry.getLastEpoch()) < entry.getOffset()) {
                throw new ApiException(io.tideline.v1.Error.newBuilder()
                        .setCode(ErrorCode.OFFSET_OUT_OF_RANGE)
                        .setDivergedAt(partition.endOfEpoch(entry.getLastEpoch()))
                        .setDivergedAfterEpoch(partition.latestEpochUpTo(entry.getLastEpoch()))
                        .build());
            }
            if (entry.getOffset() < partition.startOffset || entry.getOffset() > partition.endOffset) {
                throw new ApiException(
                        ErrorCode.OFFSET_OUT_OF_RANGE, "Offset " + entry.getOffset() + " is out of range.");
            }
            ByteString batches = partition.read(entry.getOffset(), entry.getMaxBytes());
            if (batches.isEmpty() && entry.getMaxWaitMs() > 0) {
                return false;
            }
            result.setSize(batches.size());
            response.setRecords(response.getRecords().concat(batches));
        } catch (ApiException failure) {
            result.setError(failure.toProto());
        }
        response.addResults(result);
        return true;
    }

    @Override
    public void listOffsets(ListOffsetsRequest request, StreamObserver<ListOffsetsResponse> caller) {
        broker.answer(caller, () -> {
            var response = ListOffsetsResponse.newBuilder();
            for (OffsetQuery query : request.getQueriesList()) {
                FakePartition partition = broker.led(query.getTopic(), query.getPartition());
                var result = response.addResultsBuilder().setOffset(find(query, partition));
                if (query.getEdge() == OffsetQuery.Edge.EDGE_END) {
                    result.setLeaderEpoch(partition.latestEpochUpTo(partition.leaderEpoch));
                }
            }
            return response.build();
        });
    }

    private static long find(OffsetQuery query, FakePartition partition) {
        if (query.hasEdge()) {
            return query.getEdge() == OffsetQuery.Edge.EDGE_START ? partition.startOffset : partition.endOffset;
        }
        return partition.batches().stream()
                .filter(batch -> batch.maxTimestamp() >= query.getTimestampMs())
                .mapToLong(BatchView::baseOffset)
                .findFirst()
                .orElse(partition.endOffset);
    }

    private <Q> StreamObserver<Q> stream(StreamObserver<?> caller, Consumer<Q> onRequest) {
        ((ServerCallStreamObserver<?>) caller).setOnCancelHandler(() -> {});
        return new StreamObserver<>() {
            @Override
            public void onNext(Q request) {
                broker.handle(() -> onRequest.accept(request));
            }

            @Override
            public void onError(Throwable error) {
                broker.handle(() -> waiting.keySet().removeIf(caller::equals));
            }

            @Override
            public void onCompleted() {
                broker.handle(caller::onCompleted);
            }
        };
    }
}
