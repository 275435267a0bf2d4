package io.tideline.server.grpc;

import io.grpc.StatusRuntimeException;
import io.grpc.stub.StreamObserver;
import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.OffsetCommit;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.group.GroupOperations;
import io.tideline.v1.CommitOffsetsRequest;
import io.tideline.v1.CommitOffsetsResponse;
import io.tideline.v1.DeleteGroupRequest;
import io.tideline.v1.DeleteGroupResponse;
import io.tideline.v1.DescribeGroupRequest;
import io.tideline.v1.DescribeGroupResponse;
import io.tideline.v1.Error;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchOffsetsRequest;
import io.tideline.v1.FetchOffsetsResponse;
import io.tideline.v1.GroupsGrpc;
import io.tideline.v1.HeartbeatRequest;
import io.tideline.v1.HeartbeatResponse;
import io.tideline.v1.LeaveGroupRequest;
import io.tideline.v1.LeaveGroupResponse;
import io.tideline.v1.ListGroupsRequest;
import io.tideline.v1.ListGroupsResponse;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The gRPC service {@code tideline.v1.Groups}. */
final class GroupsService extends GroupsGrpc.GroupsImplBase {
    @Override
    public void heartbeat(HeartbeatRequest request, StreamObserver<HeartbeatResponse> call) {
        ClientSession session = AuthInterceptor.session();
        // The response must name what the coordinator was given, even if the feature level rises in between.
        var grantedMs = new AtomicInteger();
        serve(
                call,
                (ConsumerGroupHeartbeat.Answer answer) ->
                        GroupResponses.heartbeat(request.getGroup(), grantedMs.get(), answer, session),
                error -> HeartbeatResponse.newBuilder().setError(error).build(),
                reply -> {
                    String group = GroupRequests.groupId(request.getGroup());
                    grantedMs.set(groups().grantSessionTimeout(request.getSessionTimeoutMs()));
                    ConsumerGroupHeartbeat heartbeatRequest =
                            GroupRequests.heartbeat(request, "/" + AuthInterceptor.host(), grantedMs.get());
                    groups().heartbeat(group, heartbeatRequest, toMember(group, heartbeatRequest.memberId(), reply));
                });
    }

    @Override
    public void leaveGroup(LeaveGroupRequest request, StreamObserver<LeaveGroupResponse> call) {
        serve(
                call,
                (String left) -> LeaveGroupResponse.getDefaultInstance(),
                error -> LeaveGroupResponse.newBuilder().setError(error).build(),
                reply -> {
                    String group = GroupRequests.groupId(request.getGroup());
                    String member = GroupRequests.memberId(request.getMemberId());
                    String instance = GroupRequests.instanceId(request.getInstanceId());
                    groups().run(
                                    group,
                                    table -> leave(ConsumerGroup.in(table, group), member, instance),
                                    toMember(group, member, reply));
                });
    }

    private static void leave(ConsumerGroup group, String member, @Nullable String instance) {
        if (instance == null) {
            group.leave(member, null);
        } else {
            group.leaveTemporarily(member, instance);
        }
    }

    @Override
    public void commitOffsets(CommitOffsetsRequest request, StreamObserver<CommitOffsetsResponse> call) {
        serve(
                call,
                (String stored) -> CommitOffsetsResponse.getDefaultInstance(),
                error -> CommitOffsetsResponse.newBuilder().setError(error).build(),
                reply -> {
                    String group = GroupRequests.groupId(request.getGroup());
                    MemberIdentity caller =
                            request.hasMember() ? GroupRequests.caller(request.getMember()) : MemberIdentity.OUTSIDER;
                    List<OffsetCommit> commits = request.getOffsetsList().stream()
                            .map(GroupRequests::commit)
                            .toList();
                    Reply<String> worded =
                            request.hasMember() ? toMember(group, caller.memberId(), reply) : toOutsider(group, reply);
                    if (request.hasTransaction()) {
                        groups().commitInTransaction(
                                        group,
                                        caller,
                                        commits,
                                        GroupRequests.txnProducer(request.getTransaction()),
                                        worded);
                    } else {
                        groups().commit(group, caller, commits, worded);
                    }
                });
    }

    @Override
    public void fetchOffsets(FetchOffsetsRequest request, StreamObserver<FetchOffsetsResponse> call) {
        serve(
                call,
                (FetchedOffsets fetched) -> GroupResponses.offsets(fetched, request.getStable()),
                error -> FetchOffsetsResponse.newBuilder().setError(error).build(),
                reply -> groups().fetch(
                                GroupRequests.groupId(request.getGroup()),
                                MemberIdentity.OUTSIDER,
                                GroupRequests.partitions(request),
                                reply));
    }

    @Override
    public void describeGroup(DescribeGroupRequest request, StreamObserver<DescribeGroupResponse> call) {
        serve(
                call,
                GroupResponses::description,
                error -> DescribeGroupResponse.newBuilder().setError(error).build(),
                reply -> groups().describe(GroupRequests.groupId(request.getGroup()), reply));
    }

    @Override
    public void deleteGroup(DeleteGroupRequest request, StreamObserver<DeleteGroupResponse> call) {
        serve(
                call,
                (String deleted) -> DeleteGroupResponse.getDefaultInstance(),
                error -> DeleteGroupResponse.newBuilder().setError(error).build(),
                reply -> groups().delete(GroupRequests.groupId(request.getGroup()), reply));
    }

    @Override
    public void listGroups(ListGroupsRequest request, StreamObserver<ListGroupsResponse> call) {
        serve(
                call,
                GroupResponses::list,
                error -> ListGroupsResponse.newBuilder().setError(error).build(),
                groups()::list);
    }

    private static GroupOperations groups() {
        return AuthInterceptor.session().groups();
    }

    /** @param operation may throw instead of answering, if the request is malformed */
    private static <T, R> void serve(
            StreamObserver<R> call, Function<T, R> onResult, Function<Error, R> onError, Consumer<Reply<T>> operation) {
        Reply<T> reply = UnaryResponses.replyTo(call, onResult, onError);
        try {
            operation.accept(reply);
        } catch (ApiException malformed) {
            reply.fail(malformed);
        } catch (StatusRuntimeException tooLarge) {
            call.onError(tooLarge);
        }
    }

    /** Reports an unknown group as an unknown member, because the client's remedy is the same. */
    private static <T> Reply<T> toMember(String group, String member, Reply<T> reply) {
        return Reply.of(
                reply::ok,
                failure -> reply.fail(
                        failure.code() == ErrorCode.UNKNOWN_GROUP
                                ? GroupCoordinatorShard.unknownMember(group, member)
                                : failure));
    }

    private static <T> Reply<T> toOutsider(String group, Reply<T> reply) {
        return Reply.of(
                reply::ok,
                failure -> reply.fail(
                        failure.code() == ErrorCode.UNKNOWN_MEMBER
                                ? new ApiException(
                                        ErrorCode.GROUP_NOT_EMPTY,
                                        "Group '%s' has members, and only they may commit. Stop them first."
                                                .formatted(group))
                                : failure));
    }
}
