package io.tideline.client.fake;

import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import io.tideline.model.ApiException;
import io.tideline.v1.AlterTopicRequest;
import io.tideline.v1.AlterTopicResponse;
import io.tideline.v1.BrokerMetadata;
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
import io.tideline.v1.TopicMetadata;
import io.tideline.v1.TrimPartitionRequest;
import io.tideline.v1.TrimPartitionResponse;

/** The {@code ClusterConnection} service of a {@link FakeBroker}. */
final class FakeAdmin extends ClusterGrpc.ClusterImplBase {
    private final FakeBroker broker;
    private final FakeCluster cluster;

    FakeAdmin(FakeBroker broker) {
        this.broker = broker;
        this.cluster = broker.cluster;
    }

    @Override
    public void getMetadata(GetMetadataRequest request, StreamObserver<GetMetadataResponse> caller) {
        ((ServerCallStreamObserver<?>) caller).setOnCancelHandler(() -> {});
        synchronized (cluster) {
            if (request.getMaxWaitMs() > 0 && request.getKnownDigest() == cluster.moves + 1) {
                broker.awaitingMoves.add(() -> getMetadataNow(request, caller));
            } else {
                getMetadataNow(request, caller);
            }
        }
    }

    private void getMetadataNow(GetMetadataRequest request, StreamObserver<GetMetadataResponse> caller) {
        broker.answer(caller, () -> {
            var response = GetMetadataResponse.newBuilder()
                    .setClusterId("fake")
                    .setControllerId(cluster.controller)
                    .setDigest(cluster.moves + 1);
            cluster.brokers.forEach(each -> response.addBrokers(BrokerMetadata.newBuilder()
                    .setId(each.id)
                    .setHost("127.0.0.1")
                    .setPort(each.advertisedPort)));
            (request.getAllTopics() ? cluster.topics.keySet() : request.getTopicsList())
                    .forEach(name -> response.addTopics(
                            cluster.hiddenTopics.contains(name)
                                    ? TopicMetadata.newBuilder()
                                            .setName(name)
                                            .setError(FakeCluster.noRight().toProto())
                                            .build()
                                    : cluster.describe(name)));
            return response.build();
        });
    }

    @Override
    public void createTopic(CreateTopicRequest request, StreamObserver<CreateTopicResponse> caller) {
        broker.answer(caller, () -> {
            var response = CreateTopicResponse.newBuilder();
            try {
                checkController();
                if (cluster.topics.containsKey(request.getName())) {
                    throw new ApiException(ErrorCode.TOPIC_ALREADY_EXISTS, "It exists.");
                }
                cluster.createTopic(request.getName(), request.hasPartitions() ? request.getPartitions() : 1);
                cluster.topic(request.getName()).settings().putAll(request.getSettingsMap());
                return response.setTopic(cluster.describe(request.getName())).build();
            } catch (ApiException failure) {
                return response.setError(failure.toProto()).build();
            }
        });
    }

    @Override
    public void alterTopic(AlterTopicRequest request, StreamObserver<AlterTopicResponse> caller) {
        broker.answer(caller, () -> {
            checkController();
            cluster.topic(request.getName()).settings().putAll(request.getSetMap());
            request.getUnsetList().forEach(cluster.topic(request.getName()).settings()::remove);
            return AlterTopicResponse.getDefaultInstance();
        });
    }

    @Override
    public void deleteTopic(DeleteTopicRequest request, StreamObserver<DeleteTopicResponse> caller) {
        broker.answer(caller, () -> {
            checkController();
            cluster.deleteTopic(request.getName());
            return DeleteTopicResponse.getDefaultInstance();
        });
    }

    /** Every key belongs to partition 0 of {@link FakeCluster#COORDINATOR_TOPIC}. */
    @Override
    public void findCoordinator(FindCoordinatorRequest request, StreamObserver<FindCoordinatorResponse> caller) {
        broker.answer(caller, () -> {
            ApiException refusal = cluster.refusesRights ? FakeCluster.noRight() : cluster.noCoordinator;
            if (refusal != null) {
                return FindCoordinatorResponse.newBuilder()
                        .setError(refusal.toProto())
                        .build();
            }
            cluster.coordinatorPartition();
            return FindCoordinatorResponse.newBuilder()
                    .setTopic(FakeCluster.COORDINATOR_TOPIC)
                    .build();
        });
    }

    private void checkController() {
        if (cluster.controller != broker.id) {
            throw new ApiException(ErrorCode.NOT_CONTROLLER, "Ask the controller.");
        }
    }

    @Override
    public void describePartitions(
            DescribePartitionsRequest request, StreamObserver<DescribePartitionsResponse> caller) {
        broker.answer(caller, () -> {
            var response = DescribePartitionsResponse.newBuilder();
            for (int index : request.getPartitionsList()) {
                FakePartition partition = broker.led(request.getTopic(), index);
                response.addPartitionsBuilder()
                        .setPartition(index)
                        .setLogStartOffset(partition.startOffset)
                        .setHighWatermark(partition.endOffset)
                        .putEndOffsets(broker.id, partition.endOffset);
            }
            return response.build();
        });
    }

    @Override
    public void trimPartition(TrimPartitionRequest request, StreamObserver<TrimPartitionResponse> caller) {
        broker.answer(caller, () -> {
            FakePartition partition = broker.led(request.getTopic(), request.getPartition());
            partition.trimTo(request.hasOffset() ? request.getOffset() : partition.endOffset);
            return TrimPartitionResponse.newBuilder()
                    .setLogStartOffset(partition.startOffset)
                    .build();
        });
    }
}
