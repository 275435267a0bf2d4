package io.tideline.server.grpc;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.grpc.CallOptions;
import io.grpc.ClientInterceptors;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.Status;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.MetadataUtils;
import io.grpc.stub.StreamObserver;
import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessCodec;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.internal.ChangeAccessResponse;
import io.tideline.internal.SecurityGrpc;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.topic.ControllerRelay;
import io.tideline.v1.AlterTopicRequest;
import io.tideline.v1.AlterTopicResponse;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.CreateTopicRequest;
import io.tideline.v1.CreateTopicResponse;
import io.tideline.v1.Error;
import io.tideline.v1.ErrorCode;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** The relay that calls the controller over gRPC as a client would, but with a broker's rights. */
public final class ControllerClient implements ControllerRelay {
    /** A header that names the client, in UTF-8. An older broker ignores it, so it needs no feature level. */
    static final Metadata.Key<byte[]> ON_BEHALF_OF =
            Metadata.Key.of("tideline-on-behalf-of-bin", Metadata.BINARY_BYTE_MARSHALLER);

    private static final long DEADLINE_MS = 10_000;

    private final PeerChannels peers;
    private final PartitionRouter partitions;
    private final String client;

    public ControllerClient(PeerChannels peers, PartitionRouter partitions, String client) {
        this.peers = peers;
        this.partitions = partitions;
        this.client = client;
    }

    @Override
    public void createTopic(String name, Reply<String> reply) {
        CreateTopicRequest request =
                CreateTopicRequest.newBuilder().setName(name).build();
        ask(ClusterGrpc.getCreateTopicMethod(), request, CreateTopicResponse::getError, name, reply);
    }

    @Override
    public void alterTopic(String name, Map<String, String> set, Set<String> unset, Reply<String> reply) {
        AlterTopicRequest request = AlterTopicRequest.newBuilder()
                .setName(name)
                .putAllSet(set)
                .addAllUnset(unset)
                .build();
        ask(ClusterGrpc.getAlterTopicMethod(), request, AlterTopicResponse::getError, name, reply);
    }

    @Override
    public void changeAccess(AccessChange change, Reply<AccessChange> reply) {
        ask(
                SecurityGrpc.getChangeAccessMethod(),
                AccessCodec.encode(change),
                ChangeAccessResponse::getError,
                change,
                reply);
    }

    private <Q, R, T> void ask(
            MethodDescriptor<Q, R> method, Q request, Function<R, Error> errorOf, T result, Reply<T> reply) {
        Optional<BrokerRegistration> controller = partitions.view().controller();
        if (controller.isEmpty()) {
            reply.fail(new ApiException(ErrorCode.NOT_CONTROLLER, "The cluster is between controllers. Try again."));
            return;
        }
        ManagedChannel channel = peers.channelTo(controller.get());
        var headers = new Metadata();
        headers.put(ON_BEHALF_OF, client.getBytes(UTF_8));
        ClientCalls.asyncUnaryCall(
                ClientInterceptors.intercept(channel, MetadataUtils.newAttachHeadersInterceptor(headers))
                        .newCall(method, CallOptions.DEFAULT.withDeadlineAfter(DEADLINE_MS, TimeUnit.MILLISECONDS)),
                request,
                new StreamObserver<>() {
                    private Error error = Error.getDefaultInstance();

                    @Override
                    public void onNext(R response) {
                        error = errorOf.apply(response);
                    }

                    @Override
                    public void onCompleted() {
                        if (error.equals(Error.getDefaultInstance())) {
                            reply.ok(result);
                        } else {
                            reply.fail(new ApiException(error));
                        }
                    }

                    @Override
                    public void onError(Throwable cause) {
                        if (Status.fromThrowable(cause).getCode() == Status.Code.UNAVAILABLE) {
                            channel.shutdownNow();
                        }
                        reply.fail(new ApiException(
                                        ErrorCode.UNAVAILABLE,
                                        "The controller, broker %d, did not answer: %s"
                                                .formatted(controller.get().id(), cause.getMessage()))
                                .withOutcomeUnknown());
                    }
                });
    }
}
