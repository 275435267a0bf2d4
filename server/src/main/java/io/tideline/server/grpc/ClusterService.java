package io.tideline.server.grpc;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.routing.FanIn;
import io.tideline.server.routing.PartitionHandle;
import io.tideline.server.topic.InternalTopic;
import io.tideline.server.topic.TopicOperations;
import io.tideline.v1.AlterTopicRequest;
import io.tideline.v1.AlterTopicResponse;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.CreateTopicRequest;
import io.tideline.v1.CreateTopicResponse;
import io.tideline.v1.DeleteTopicRequest;
import io.tideline.v1.DeleteTopicResponse;
import io.tideline.v1.DescribePartitionsRequest;
import io.tideline.v1.DescribePartitionsResponse;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FindCoordinatorRequest;
import io.tideline.v1.FindCoordinatorResponse;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import io.tideline.v1.PartitionOffsets;
import io.tideline.v1.TrimPartitionRequest;
import io.tideline.v1.TrimPartitionResponse;
import java.util.List;
import java.util.OptionalInt;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Function;

/** The gRPC service {@code tideline.v1.Cluster}, for metadata and topics. */
final class ClusterService extends ClusterGrpc.ClusterImplBase {
    private final String listener;
    private final MetadataWaits waits;

    /**
     * @param listener the name of the listener that serves it, which decides the addresses that its clients are told
     */
    ClusterService(String listener, MetadataWaits waits) {
        this.listener = listener;
        this.waits = waits;
    }

    @Override
    public void getMetadata(GetMetadataRequest request, StreamObserver<GetMetadataResponse> call) {
        ClientSession session = AuthInterceptor.session();
        try {
            Runnable answer = () -> UnaryResponses.answer(call, MetadataMessages.describe(session, listener, request));
            if (request.getMaxWaitMs() > 0) {
                ((ServerCallStreamObserver<?>) call)
                        .setOnCancelHandler(waits.add(request, session::mayLocate, answer)::cancel);
            } else {
                answer.run();
            }
        } catch (ApiException failure) {
            UnaryResponses.answer(
                    call,
                    GetMetadataResponse.newBuilder().setError(failure.toProto()).build());
        }
    }

    @Override
    public void createTopic(CreateTopicRequest request, StreamObserver<CreateTopicResponse> call) {
        ClientSession session = AuthInterceptor.session();
        TopicOperations.NewTopic topic = new TopicOperations.NewTopic(
                request.getName(),
                request.hasPartitions() ? OptionalInt.of(request.getPartitions()) : OptionalInt.empty(),
                request.hasReplicationFactor() ? OptionalInt.of(request.getReplicationFactor()) : OptionalInt.empty(),
                request.getSettingsMap());
        Reply<MetadataImage> reply = UnaryResponses.replyTo(
                call,
                view -> CreateTopicResponse.newBuilder()
                        .setTopic(MetadataMessages.describe(view.topic(topic.name()), session))
                        .build(),
                error -> CreateTopicResponse.newBuilder().setError(error).build());
        topics().create(topic, reply);
    }

    @Override
    public void alterTopic(AlterTopicRequest request, StreamObserver<AlterTopicResponse> call) {
        Reply<MetadataImage> reply = UnaryResponses.replyTo(
                call,
                view -> AlterTopicResponse.getDefaultInstance(),
                error -> AlterTopicResponse.newBuilder().setError(error).build());
        topics().alter(request.getName(), request.getSetMap(), Set.copyOf(request.getUnsetList()), reply);
    }

    @Override
    public void deleteTopic(DeleteTopicRequest request, StreamObserver<DeleteTopicResponse> call) {
        Reply<MetadataImage> reply = UnaryResponses.replyTo(
                call,
                view -> DeleteTopicResponse.getDefaultInstance(),
                error -> DeleteTopicResponse.newBuilder().setError(error).build());
        topics().delete(request.getName(), reply);
    }

    @Override
    public void describePartitions(DescribePartitionsRequest request, StreamObserver<DescribePartitionsResponse> call) {
        Consumer<DescribePartitionsResponse> answer = UnaryResponses.later(call);
        FanIn.<Integer, PartitionOffsets>all(
                request.getPartitionsList(),
                (partition, found) -> describe(new PartitionName(request.getTopic(), partition), found),
                partitions -> answer.accept(DescribePartitionsResponse.newBuilder()
                        .addAllPartitions(partitions)
                        .build()));
    }

    @Override
    public void trimPartition(TrimPartitionRequest request, StreamObserver<TrimPartitionResponse> call) {
        OptionalLong offset = request.hasOffset() ? OptionalLong.of(request.getOffset()) : OptionalLong.empty();
        Reply<Long> reply = UnaryResponses.replyTo(
                call,
                start -> TrimPartitionResponse.newBuilder()
                        .setLogStartOffset(start)
                        .build(),
                error -> TrimPartitionResponse.newBuilder().setError(error).build());
        PartitionName partition = new PartitionName(request.getTopic(), request.getPartition());
        AuthInterceptor.session().trim(partition, offset, reply);
    }

    @Override
    public void findCoordinator(FindCoordinatorRequest request, StreamObserver<FindCoordinatorResponse> call) {
        String key = request.hasGroup() ? request.getGroup() : request.getTransactionalId();
        Reply<PartitionName> found = UnaryResponses.replyTo(
                call,
                home -> FindCoordinatorResponse.newBuilder()
                        .setTopic(home.topic())
                        .setPartition(home.partition())
                        .build(),
                error -> FindCoordinatorResponse.newBuilder().setError(error).build());
        Reply<Function<String, PartitionName>> reply =
                Reply.of(homeOf -> found.survives(() -> found.ok(homeOf.apply(key))), found::fail);
        switch (request.getKeyCase()) {
            case GROUP -> AuthInterceptor.session().findCoordinators(InternalTopic.OFFSETS, List.of(key), reply);
            case TRANSACTIONAL_ID ->
                AuthInterceptor.session().findCoordinators(InternalTopic.TRANSACTIONS, List.of(key), reply);
            case KEY_NOT_SET ->
                reply.fail(new ApiException(ErrorCode.INVALID_REQUEST, "Name a group or a transactional id."));
        }
    }

    private static void describe(PartitionName name, Consumer<PartitionOffsets> found) {
        Reply<PartitionHandle.LeaderOffsets> reply = UnaryResponses.reply(
                found,
                offsets -> PartitionOffsets.newBuilder()
                        .setPartition(name.partition())
                        .setLogStartOffset(offsets.startOffset())
                        .setHighWatermark(offsets.highWatermark())
                        .setLastStableOffset(offsets.lastStableOffset())
                        .putAllEndOffsets(offsets.endOffsets())
                        .build(),
                error -> PartitionOffsets.newBuilder()
                        .setPartition(name.partition())
                        .setError(error)
                        .build());
        AuthInterceptor.session()
                .withPartition(name, AccessOperation.DESCRIBE, reply, partition -> partition.offsets(reply));
    }

    private static TopicOperations topics() {
        return AuthInterceptor.session().topics();
    }
}
