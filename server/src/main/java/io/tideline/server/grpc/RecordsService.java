package io.tideline.server.grpc;

import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.tideline.coordinator.access.Operation;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.Isolation;
import io.tideline.replication.loop.Reply;
import io.tideline.server.broker.Gather;
import io.tideline.server.broker.GuardedReply;
import io.tideline.server.netty.EventLoops;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.InitProducerRequest;
import io.tideline.v1.InitProducerResponse;
import io.tideline.v1.ListOffsetsRequest;
import io.tideline.v1.ListOffsetsResponse;
import io.tideline.v1.OffsetQuery;
import io.tideline.v1.OffsetResult;
import io.tideline.v1.RecordsGrpc;
import io.tideline.wire.RecordsMethods;
import java.util.function.Consumer;

/** {@code tideline.v1.Records}. It is put together by hand because two of its methods have their own marshaller. */
final class RecordsService {
    private RecordsService() {}

    static ServerServiceDefinition definition(EventLoops loops) {
        return ServerServiceDefinition.builder(RecordsGrpc.SERVICE_NAME)
                .addMethod(
                        RecordsMethods.PRODUCE,
                        ServerLink.handler(
                                loops, link -> ProduceStream.accept(Gatekeeper.session(), Gatekeeper.memory(), link)))
                .addMethod(
                        RecordsMethods.FETCH,
                        ServerLink.handler(
                                loops, link -> FetchStream.accept(Gatekeeper.session(), Gatekeeper.memory(), link)))
                .addMethod(RecordsGrpc.getListOffsetsMethod(), ServerCalls.asyncUnaryCall(RecordsService::listOffsets))
                .addMethod(
                        RecordsGrpc.getInitProducerMethod(), ServerCalls.asyncUnaryCall(RecordsService::initProducer))
                .build();
    }

    private static void listOffsets(ListOffsetsRequest request, StreamObserver<ListOffsetsResponse> call) {
        Consumer<ListOffsetsResponse> answer = Unary.later(call);
        Gather.<OffsetQuery, OffsetResult>all(
                request.getQueriesList(),
                RecordsService::findOffset,
                results -> answer.accept(
                        ListOffsetsResponse.newBuilder().addAllResults(results).build()));
    }

    private static void findOffset(OffsetQuery query, Consumer<OffsetResult> answer) {
        PartitionName partition = new PartitionName(query.getTopic(), query.getPartition());
        Isolation isolation = query.getReadCommitted() ? Isolation.READ_COMMITTED : Isolation.READ_UNCOMMITTED;
        if (query.hasTimestampMs()) {
            findTime(partition, query.getTimestampMs(), isolation, answer);
            return;
        }
        Reply<Long> reply = Unary.reply(
                answer,
                offset -> OffsetResult.newBuilder().setOffset(offset).build(),
                error -> OffsetResult.newBuilder().setError(error).build());
        switch (query.getEdge()) {
            case EDGE_START ->
                Gatekeeper.session()
                        .ask(
                                partition,
                                Operation.DESCRIBE,
                                leader -> leader.reads().startOffset(),
                                reply);
            case EDGE_END ->
                Gatekeeper.session()
                        .ask(
                                partition,
                                Operation.DESCRIBE,
                                leader -> leader.reads().settledEnd(isolation),
                                reply);
            case EDGE_UNSPECIFIED, UNRECOGNIZED ->
                reply.fail(new Failure(ErrorCode.INVALID_REQUEST, "The query names neither an edge nor a time."));
        }
    }

    private static void findTime(
            PartitionName partition, long timestampMs, Isolation isolation, Consumer<OffsetResult> answer) {
        Reply<OffsetResult.Builder> reply = GuardedReply.of(Unary.reply(
                answer,
                OffsetResult.Builder::build,
                error -> OffsetResult.newBuilder().setError(error).build()));
        Gatekeeper.session().withLeader(partition, Operation.DESCRIBE, reply, leader -> {
            OffsetResult.Builder result =
                    OffsetResult.newBuilder().setOffset(leader.reads().visibleEnd(isolation));
            leader.reads()
                    .offsetForTime(
                            timestampMs,
                            isolation,
                            Reply.of(
                                    found -> {
                                        found.ifPresent(record -> result.setOffset(record.offset())
                                                .setTimestampMs(record.timestampMs()));
                                        reply.ok(result);
                                    },
                                    reply::fail));
        });
    }

    private static void initProducer(InitProducerRequest request, StreamObserver<InitProducerResponse> call) {
        InitProducerResponse.Builder response = InitProducerResponse.newBuilder();
        try {
            response.setProducerId(Gatekeeper.session().newProducerId());
        } catch (Failure failure) {
            response.setError(failure.toProto());
        }
        Unary.answer(call, response.build());
    }
}
