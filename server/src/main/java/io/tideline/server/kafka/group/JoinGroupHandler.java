package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.classic.ClassicMemberMetadata;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.Generation;
import io.tideline.coordinator.group.classic.JoinGroup;
import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import io.tideline.coordinator.group.classic.JoinGroupResult;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.nio.ByteBuffer;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;
import org.apache.kafka.common.protocol.Errors;

/** Handles JoinGroup, the first phase of a classic group's rebalance. */
public record JoinGroupHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_MEMBER_ID_REQUIRED = 4;
    private static final int FIRST_WITH_NULL_PROTOCOL = 7;
    private static final int FIRST_THAT_SKIPS_ASSIGNING = 9;

    @Override
    public void handle(KafkaRequest call) {
        JoinGroupRequestData request = call.read(JoinGroupRequestData::new);
        JoinGroup join = joinOf(request, call);
        client.groups()
                .<JoinGroupResult>submit(
                        request.groupId(),
                        (table, reply) -> ClassicProtocol.join(table, request.groupId(), join, reply),
                        ResponseCallbacks.answering(
                                call,
                                joined -> joined instanceof JoinGroupResult.Admitted admitted
                                        ? admission(admitted)
                                        : refusal(
                                                Errors.MEMBER_ID_REQUIRED,
                                                ((JoinGroupResult.MemberIdRequired) joined).memberId(),
                                                call),
                                refusal -> refusal(refusal.error(), request.memberId(), call)));
    }

    private JoinGroup joinOf(JoinGroupRequestData request, KafkaRequest call) {
        int rebalanceTimeoutMs = call.version() == 0 ? request.sessionTimeoutMs() : request.rebalanceTimeoutMs();
        return new JoinGroup(
                new MemberIdentity(request.memberId(), request.groupInstanceId(), -1),
                new ClassicMemberMetadata(
                        call.context().clientId(),
                        client.host(),
                        request.sessionTimeoutMs(),
                        Math.max(0, rebalanceTimeoutMs)),
                request.protocolType(),
                request.protocols().stream()
                        .map(protocol -> new JoinGroupProtocol(protocol.name(), ByteBuffer.wrap(protocol.metadata())))
                        .toList(),
                new JoinGroup.Abilities(
                        call.version() >= FIRST_WITH_MEMBER_ID_REQUIRED, call.version() >= FIRST_THAT_SKIPS_ASSIGNING));
    }

    private static JoinGroupResponseData admission(JoinGroupResult.Admitted admitted) {
        Generation generation = admitted.generation();
        return new JoinGroupResponseData()
                .setMemberId(admitted.memberId())
                .setGenerationId(generation.number())
                .setProtocolType(generation.protocolType())
                .setProtocolName(generation.protocol())
                .setLeader(generation.leader())
                .setSkipAssignment(admitted.skipAssigning())
                .setMembers(admitted.members().stream()
                        .map(member -> new JoinGroupResponseMember()
                                .setMemberId(member.id())
                                .setGroupInstanceId(member.instanceId())
                                .setMetadata(ByteArrays.of(member.metadata())))
                        .toList());
    }

    private static JoinGroupResponseData refusal(Errors error, String memberId, KafkaRequest call) {
        return new JoinGroupResponseData()
                .setErrorCode(error.code())
                .setMemberId(memberId)
                .setProtocolName(call.version() >= FIRST_WITH_NULL_PROTOCOL ? null : "");
    }
}
