package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.grpc.ManagedChannel;
import io.grpc.StatusException;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.model.TopicId;
import io.tideline.testing.Eventually;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.CommitOffsetsRequest;
import io.tideline.v1.CommittedOffset;
import io.tideline.v1.DeleteGroupRequest;
import io.tideline.v1.DescribeGroupRequest;
import io.tideline.v1.DescribeGroupResponse;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchOffsetsRequest;
import io.tideline.v1.FindCoordinatorRequest;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GroupSummary;
import io.tideline.v1.GroupsGrpc;
import io.tideline.v1.HeartbeatRequest;
import io.tideline.v1.HeartbeatResponse;
import io.tideline.v1.LeaveGroupRequest;
import io.tideline.v1.ListGroupsRequest;
import io.tideline.v1.Membership;
import io.tideline.v1.TopicPartitions;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Through plain generated stubs, as a client in another language would call. */
class GroupsServiceTest extends SharedClusterTestBase {
    private static final HeartbeatResponse NOTHING_HEARD = HeartbeatResponse.getDefaultInstance();

    private TestTopic topic;
    private String group;
    private GroupsGrpc.GroupsBlockingV2Stub coordinator;

    @BeforeEach
    void findCoordinator() {
        topic = cluster.createTopic(2);
        group = "readers-of-" + topic.name();
        List<ManagedChannel> channels =
                cluster.ports().brokerIds().stream().map(cluster::channelTo).toList();
        var any = ClusterGrpc.newBlockingV2Stub(channels.get(0));
        Eventually.check(() -> {
            var home = any.findCoordinator(
                    FindCoordinatorRequest.newBuilder().setGroup(group).build());
            assertThat(home.hasError()).isFalse();
            int leader = any.getMetadata(GetMetadataRequest.newBuilder()
                            .addTopics(home.getTopic())
                            .build())
                    .getTopics(0)
                    .getPartitions(home.getPartition())
                    .getLeaderId();
            assertThat(leader).isPositive();
            ManagedChannel channel = channels.get(leader - 1);
            coordinator = GroupsGrpc.newBlockingV2Stub(channel)
                    .withDeadlineAfter(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
            assertThat(describe().getError().getCode()).isEqualTo(ErrorCode.UNKNOWN_GROUP);
            var known = ClusterGrpc.newBlockingV2Stub(channel)
                    .getMetadata(GetMetadataRequest.newBuilder()
                            .addTopics(topic.name())
                            .build());
            assertThat(known.getTopics(0).hasError()).isFalse();
        });
    }

    @Test
    void twoMembersShareATopicAndTheirOffsetsOutlastThem() throws Exception {
        HeartbeatResponse alone = coordinator.heartbeat(beat("a", NOTHING_HEARD).build());
        assertThat(alone.getAssigned(0).getPartitionsList()).containsExactly(0, 1);
        HeartbeatResponse waiting =
                coordinator.heartbeat(beat("b", NOTHING_HEARD).build());
        assertThat(waiting.getAssignedList()).isEmpty();

        HeartbeatResponse revoking =
                coordinator.heartbeat(beat("a", alone).setWait(true).build());
        assertThat(revoking.getAssigned(0).getPartitionsList()).containsExactly(0);
        assertThat(commit(member("a", revoking), offset(1, 7))).isEqualTo(ErrorCode.ERROR_CODE_UNSPECIFIED);
        coordinator.heartbeat(beat("a", revoking).build());
        assertThat(commit(member("a", revoking), offset(1, 8))).isEqualTo(ErrorCode.STALE_MEMBER_EPOCH);
        assertThat(coordinator
                        .heartbeat(beat("b", waiting).setWait(true).build())
                        .getAssigned(0)
                        .getPartitionsList())
                .containsExactly(1);

        assertThat(describe().getSummary().getState()).isEqualTo(GroupSummary.State.STATE_STABLE);
        assertThat(describe().getMembers(1).getHost()).isEqualTo("/127.0.0.1");
        assertThat(describe().getMembers(1).getAssigned(0).getTopic()).isEqualTo(topic.name());
        Eventually.check(() -> assertThat(coordinator
                        .listGroups(ListGroupsRequest.getDefaultInstance())
                        .getGroupsList())
                .contains(describe().getSummary()));
        assertThat(commit(null, offset(1, 0))).isEqualTo(ErrorCode.GROUP_NOT_EMPTY);
        assertThat(delete()).isEqualTo(ErrorCode.GROUP_NOT_EMPTY);

        for (String member : List.of("a", "b")) {
            coordinator.leaveGroup(LeaveGroupRequest.newBuilder()
                    .setGroup(group)
                    .setMemberId(member)
                    .build());
        }
        assertThat(committed()).extracting(CommittedOffset::getOffset).containsExactly(7L);
        assertThat(delete()).isEqualTo(ErrorCode.ERROR_CODE_UNSPECIFIED);
        assertThat(committed()).isEmpty();
    }

    @Test
    void badRequestsChangeNothing() throws Exception {
        var owned = TopicPartitions.newBuilder()
                .setTopicId(new TopicId(1, 1).toString())
                .addPartitions(0);

        assertRefused(beat("a", NOTHING_HEARD).setGroup(""), ErrorCode.INVALID_GROUP_ID);
        assertRefused(beat("a", NOTHING_HEARD).setGroup("g".repeat(40_000)), ErrorCode.INVALID_GROUP_ID);
        assertRefused(beat("", NOTHING_HEARD), ErrorCode.INVALID_REQUEST);
        assertRefused(beat("a", NOTHING_HEARD).setClientId("c".repeat(40_000)), ErrorCode.INVALID_REQUEST);
        assertRefused(beat("a", NOTHING_HEARD).addTopics("a/b"), ErrorCode.INVALID_TOPIC_NAME);
        assertRefused(beat("a", NOTHING_HEARD).setRebalanceTimeoutMs(-1), ErrorCode.INVALID_REQUEST);
        assertRefused(beat("a", NOTHING_HEARD).addOwned(owned), ErrorCode.INVALID_REQUEST);
        assertRefused(beat("a", inEpoch(-1)), ErrorCode.INVALID_REQUEST);
        assertRefused(beat("a", inEpoch(3)).addOwned(owned.clone().setTopicId("?")), ErrorCode.INVALID_REQUEST);
        assertRefused(beat("a", inEpoch(3)), ErrorCode.UNKNOWN_MEMBER);
        assertThatThrownBy(() -> coordinator.heartbeat(beat("a", inEpoch(3))
                        .addOwned(owned.addAllPartitions(Collections.nCopies(50_000, 1)))
                        .build()))
                .hasMessageContaining("RESOURCE_EXHAUSTED");
        assertThat(commit(member("a", inEpoch(3)), offset(0, 1))).isEqualTo(ErrorCode.UNKNOWN_MEMBER);
        assertThat(commit(null, offset(0, -1))).isEqualTo(ErrorCode.INVALID_REQUEST);
        assertThat(commit(null, offset(2, 1))).isEqualTo(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(commit(null, offset(0, 1).setTopicId(owned.getTopicId())))
                .isEqualTo(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(commit(null, offset(0, 1).setMetadata("m".repeat(5_000)))).isEqualTo(ErrorCode.COMMIT_TOO_LARGE);

        assertThat(describe().getError().getCode()).isEqualTo(ErrorCode.UNKNOWN_GROUP);
    }

    private void assertRefused(HeartbeatRequest.Builder request, ErrorCode code) throws StatusException {
        assertThat(coordinator.heartbeat(request.build()).getError().getCode()).isEqualTo(code);
    }

    private HeartbeatRequest.Builder beat(String member, HeartbeatResponse last) {
        return HeartbeatRequest.newBuilder()
                .setGroup(group)
                .setMember(member(member, last))
                .addTopics(topic.name())
                .addAllOwned(last.getAssignedList());
    }

    private static HeartbeatResponse inEpoch(int epoch) {
        return HeartbeatResponse.newBuilder().setMemberEpoch(epoch).build();
    }

    private static Membership member(String id, HeartbeatResponse last) {
        return Membership.newBuilder()
                .setMemberId(id)
                .setMemberEpoch(last.getMemberEpoch())
                .build();
    }

    private CommittedOffset.Builder offset(int partition, long offset) {
        return CommittedOffset.newBuilder()
                .setTopic(topic.name())
                .setPartition(partition)
                .setOffset(offset);
    }

    private ErrorCode commit(Membership member, CommittedOffset.Builder offset) throws StatusException {
        var request = CommitOffsetsRequest.newBuilder().setGroup(group).addOffsets(offset);
        if (member != null) {
            request.setMember(member);
        }
        return coordinator.commitOffsets(request.build()).getError().getCode();
    }

    private List<CommittedOffset> committed() throws StatusException {
        return coordinator
                .fetchOffsets(FetchOffsetsRequest.newBuilder().setGroup(group).build())
                .getOffsetsList();
    }

    private DescribeGroupResponse describe() throws StatusException {
        return coordinator.describeGroup(
                DescribeGroupRequest.newBuilder().setGroup(group).build());
    }

    private ErrorCode delete() throws StatusException {
        return coordinator
                .deleteGroup(DeleteGroupRequest.newBuilder().setGroup(group).build())
                .getError()
                .getCode();
    }
}
