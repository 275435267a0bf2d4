package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.classic.Classic;
import io.tideline.coordinator.group.classic.Generation;
import io.tideline.coordinator.group.classic.Join;
import io.tideline.coordinator.group.classic.Joined;
import io.tideline.coordinator.group.classic.Offer;
import io.tideline.coordinator.group.classic.Profile;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.wire.Call;
import java.nio.ByteBuffer;
import org.apache.kafka.common.message.JoinGroupRequestData;
import org.apache.kafka.common.message.JoinGroupResponseData;
import org.apache.kafka.common.message.JoinGroupResponseData.JoinGroupResponseMember;
import org.apache.kafka.common.protocol.Errors;

/** Handles JoinGroup, the first phase of a classic group's rebalance. */
public final class JoinGroupHandler implements Handler {
    private static final int FIRST_WITH_MEMBER_ID_REQUIRED = 4;
    private static final int FIRST_WITH_NULL_PROTOCOL = 7;
    private static final int FIRST_THAT_SKIPS_ASSIGNING = 9;

    private final Client client;

    public JoinGroupHandler(Client client) {
        this.client = client;
    }

    @Override
    public void handle(Call call) {
        JoinGroupRequestData request = call.read(JoinGroupRequestData::new);
        Join join = joinOf(request, call);
        client.session()
                .groups()
                .<Joined>submit(
                        request.groupId(),
                        (table, reply) -> Classic.join(table, request.groupId(), join, reply),
                        Outcomes.answering(
                                call,
                                joined -> joined instanceof Joined.Admitted admitted
                                        ? admission(admitted)
                                        : refusal(
                                                Errors.MEMBER_ID_REQUIRED, ((Joined.Invited) joined).memberId(), call),
                                refusal -> refusal(refusal.error(), request.memberId(), call)));
    }

    private Join joinOf(JoinGroupRequestData request, Call call) {
        int rebalanceTimeoutMs = call.version() == 0 ? request.sessionTimeoutMs() : request.rebalanceTimeoutMs();
        return new Join(
                new Caller(request.memberId(), request.groupInstanceId(), -1),
                new Profile(
                        call.clientId(), client.host(), request.sessionTimeoutMs(), Math.max(0, rebalanceTimeoutMs)),
                request.protocolType(),
                request.protocols().stream()
                        .map(protocol -> new Offer(protocol.name(), ByteBuffer.wrap(protocol.metadata())))
                        .toList(),
                new Join.Abilities(
                        call.version() >= FIRST_WITH_MEMBER_ID_REQUIRED, call.version() >= FIRST_THAT_SKIPS_ASSIGNING));
    }

    private static JoinGroupResponseData admission(Joined.Admitted admitted) {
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
                                .setMetadata(Bytes.of(member.metadata())))
                        .toList());
    }

    private static JoinGroupResponseData refusal(Errors error, String memberId, Call call) {
        return new JoinGroupResponseData()
                .setErrorCode(error.code())
                .setMemberId(memberId)
                .setProtocolName(call.version() >= FIRST_WITH_NULL_PROTOCOL ? null : "");
    }
}
