package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GroupsGrpc;
import io.tideline.v1.HeartbeatRequest;
import io.tideline.v1.HeartbeatResponse;
import io.tideline.v1.LeaveGroupRequest;
import io.tideline.v1.Membership;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Static membership (KIP-345) over gRPC. */
class GrpcStaticMemberTest extends OneBroker {
    private ManagedChannel channel;

    /** With one loop, the calls of a connection are handled in order. */
    @Override
    Map<String, String> settings() {
        return Map.of("num.network.threads", "1");
    }

    @BeforeEach
    void connect() {
        channel = connectGrpc(cluster);
        cluster.awaitCoordinators();
    }

    @ParameterizedTest
    @ValueSource(strings = {"first", "restarted"})
    void aMemberThatLeftIsSucceededWithoutARebalance(String successor) throws Exception {
        String group = "billing-" + successor;
        var groups = GroupsGrpc.newBlockingStub(channel);
        TestCluster.until(() -> groups.heartbeat(join(group, "first").build()).getAssignedCount() > 0);
        HeartbeatResponse joined = groups.heartbeat(join(group, "first").build());
        var waiting = join(group, "first").addAllOwned(joined.getAssignedList()).setWait(true);
        waiting.getMemberBuilder().setMemberEpoch(joined.getMemberEpoch());
        var held = GroupsGrpc.newFutureStub(channel).heartbeat(waiting.build());

        assertThat(groups.heartbeat(join(group, "twin").build()).getError().getCode())
                .isEqualTo(ErrorCode.FENCED_MEMBER);

        var leave = LeaveGroupRequest.newBuilder()
                .setGroup(group)
                .setMemberId("first")
                .setInstanceId("host-1");
        assertThat(groups.leaveGroup(leave.build()).hasError()).isFalse();
        assertThat(held.get(20, TimeUnit.SECONDS).getError().getCode()).isEqualTo(ErrorCode.UNKNOWN_MEMBER);
        assertThat(groups.heartbeat(join(group, successor).build())).isEqualTo(joined);
    }

    private HeartbeatRequest.Builder join(String group, String member) {
        return HeartbeatRequest.newBuilder()
                .setGroup(group)
                .setMember(Membership.newBuilder().setMemberId(member))
                .setInstanceId("host-1")
                .addTopics(topic.topic());
    }
}
