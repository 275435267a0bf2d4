package io.tideline.server.grpc;

import io.grpc.ServerServiceDefinition;
import io.grpc.stub.ServerCalls;
import io.grpc.stub.StreamObserver;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.log.read.TimestampedOffset;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.IsolationLevel;
import io.tideline.server.netty.EventLoops;
import io.tideline.server.routing.FanIn;
import io.tideline.server.routing.PartitionHandle;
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

/** The gRPC service {@code tideline.v1.Records}. It is not generated, because two methods have their own marshaller. */
final class RecordsService {
    private RecordsService() {}

    static ServerServiceDefinition definition(EventLoops loops) {
        return ServerServiceDefinition.builder(RecordsGrpc.SERVICE_NAME)
                .addMethod(
                        RecordsMethods.PRODUCE,
                        ServerBidiStream.handler(
                                loops,
                                link -> ProduceStream.accept(
                                        AuthInterceptor.session(), AuthInterceptor.memory(), link)))
                .addMethod(
                        RecordsMethods.FETCH,
                        ServerBidiStream.handler(
                                loops,
                                link -> FetchStream.accept(AuthInterceptor.session(), AuthInterceptor.memory(), link)))
                .addMethod(RecordsGrpc.getListOffsetsMethod(), ServerCalls.asyncUnaryCall(RecordsService::listOffsets))
                .addMethod(
                        RecordsGrpc.getInitProducerMethod(), ServerCalls.asyncUnaryCall(RecordsService::initProducer))
                .build();
    }

    private static void listOffsets(ListOffsetsRequest request, StreamObserver<ListOffsetsResponse> call) {
        Consumer<ListOffsetsResponse> answer = UnaryResponses.later(call);
        FanIn.<OffsetQuery, OffsetResult>all(
                request.getQueriesList(),
                RecordsService::findOffset,
                results -> answer.accept(
                        ListOffsetsResponse.newBuilder().addAllResults(results).build()));
    }

    private static void findOffset(OffsetQuery query, Consumer<OffsetResult> answer) {
        PartitionName partition = new PartitionName(query.getTopic(), query.getPartition());
        IsolationLevel isolation =
                query.getReadCommitted() ? IsolationLevel.READ_COMMITTED : IsolationLevel.READ_UNCOMMITTED;
        Reply<OffsetResult.Builder> reply = UnaryResponses.reply(
                answer,
                OffsetResult.Builder::build,
                error -> OffsetResult.newBuilder().setError(error).build());
        Reply<TimestampedOffset> edge = reply.from(RecordsService::resultAtEdge);
        Consumer<PartitionHandle> find;
        if (query.hasTimestampMs()) {
            find = handle ->
                    handle.offsetForTime(query.getTimestampMs(), isolation, reply.from(RecordsService::resultOf));
        } else if (query.getEdge() == OffsetQuery.Edge.EDGE_START) {
            find = handle -> handle.earliestOffset(edge);
        } else if (query.getEdge() == OffsetQuery.Edge.EDGE_END) {
            find = handle -> handle.latestPosition(isolation, edge);
        } else {
            reply.fail(new ApiException(ErrorCode.INVALID_REQUEST, "The query names neither an edge nor a time."));
            return;
        }
        AuthInterceptor.session().withPartition(partition, AccessOperation.DESCRIBE, reply, find);
    }

    private static OffsetResult.Builder resultAtEdge(TimestampedOffset edge) {
        OffsetResult.Builder result = OffsetResult.newBuilder().setOffset(edge.offset());
        return edge.leaderEpoch() < 0 ? result : result.setLeaderEpoch(edge.leaderEpoch());
    }

    private static OffsetResult.Builder resultOf(PartitionHandle.TimeSearch search) {
        OffsetResult.Builder result = OffsetResult.newBuilder().setOffset(search.visibleEnd());
        search.found().ifPresent(record -> result.setOffset(record.offset()).setTimestampMs(record.timestampMs()));
        return result;
    }

    private static void initProducer(InitProducerRequest request, StreamObserver<InitProducerResponse> call) {
        InitProducerResponse.Builder response = InitProducerResponse.newBuilder();
        try {
            response.setProducerId(AuthInterceptor.session().newProducerId());
        } catch (ApiException failure) {
            response.setError(failure.toProto());
        }
        UnaryResponses.answer(call, response.build());
    }
}
