package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.FindCoordinatorRequestData;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupRequestData.SyncGroupRequestAssignment;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Test;

class ClassicRebalanceTest extends OneBroker {
    /** The last in which a newcomer joins with one request. */
    private static final int VERSION = 3;

    @Override
    Map<String, String> settings() {
        return Map.of(
                "offsets.topic.replication.factor",
                "1",
                "offsets.topic.num.partitions",
                "1",
                "group.initial.rebalance.delay.ms",
                "0");
    }

    @Test
    void aParkedJoinHoldsUpOnlyItsOwnConnection() throws IOException {
        JoinGroupResponseData leader = found("parked");
        assertThat(sync("parked", leader, 1)).isEqualTo(Errors.NONE);

        try (Wire newcomer = cluster.connect(1)) {
            newcomer.send(GroupSamples.join("parked"), VERSION);
            newcomer.send(new HeartbeatRequestData().setGroupId("parked").setMemberId("nobody"), VERSION);
            await().until(() -> heartbeat("parked", leader) == Errors.REBALANCE_IN_PROGRESS);

            assertThat(sync("beside", found("beside"), 1)).isEqualTo(Errors.NONE);
            assertThat(newcomer.hasBytesWaiting()).isFalse();

            JoinGroupResponseData again =
                    wire.call(GroupSamples.join("parked").setMemberId(leader.memberId()), VERSION);
            assertThat(again.members()).hasSize(2);
            assertThat(newcomer.<JoinGroupResponseData>receive().generationId()).isEqualTo(again.generationId());
            assertThat(newcomer.<HeartbeatResponseData>receive().errorCode())
                    .isEqualTo(Errors.UNKNOWN_MEMBER_ID.code());
        }
    }

    @Test
    void assignmentsTooLargeToStoreGetAnErrorThatSaysSo() {
        assertThat(sync("large", found("large"), 2 << 20)).isEqualTo(Errors.MESSAGE_TOO_LARGE);
    }

    /** Joins as the group's first member, once there is a coordinator. */
    private JoinGroupResponseData found(String group) {
        return await().until(
                        () -> {
                            wire.call(new FindCoordinatorRequestData().setKey(group), VERSION);
                            return wire.<JoinGroupResponseData>call(GroupSamples.join(group), VERSION);
                        },
                        joined -> joined.errorCode() == Errors.NONE.code());
    }

    private Errors sync(String group, JoinGroupResponseData leader, int assignmentBytes) {
        var assignment = new SyncGroupRequestAssignment()
                .setMemberId(leader.memberId())
                .setAssignment(new byte[assignmentBytes]);
        var request = new SyncGroupRequestData()
                .setGroupId(group)
                .setMemberId(leader.memberId())
                .setGenerationId(leader.generationId())
                .setAssignments(List.of(assignment));
        return Errors.forCode(wire.<SyncGroupResponseData>call(request, VERSION).errorCode());
    }

    private Errors heartbeat(String group, JoinGroupResponseData member) {
        var request = new HeartbeatRequestData()
                .setGroupId(group)
                .setMemberId(member.memberId())
                .setGenerationId(member.generationId());
        return Errors.forCode(wire.<HeartbeatResponseData>call(request, VERSION).errorCode());
    }
}
