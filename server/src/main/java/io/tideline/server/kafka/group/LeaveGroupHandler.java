package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.model.ApiException;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData.MemberResponse;
import org.apache.kafka.common.protocol.Errors;

/** Handles LeaveGroup, which removes members from a group of either protocol. */
public record LeaveGroupHandler(GroupOperations groups) implements ApiHandler {
    private static final int FIRST_WITH_MANY_MEMBERS = 3;

    @Override
    public void handle(KafkaRequest call) {
        LeaveGroupRequestData request = call.read(LeaveGroupRequestData::new);
        boolean many = call.version() >= FIRST_WITH_MANY_MEMBERS;
        List<MemberIdentity> callers = many
                ? request.members().stream()
                        .map(member -> new MemberIdentity(member.memberId(), member.groupInstanceId(), -1))
                        .toList()
                : List.of(new MemberIdentity(request.memberId(), null, -1));
        groups.ask(
                request.groupId(),
                table -> ClassicProtocol.leave(table, request.groupId(), callers),
                ResponseCallbacks.answering(
                        call,
                        outcomes -> many
                                ? forEach(callers, outcomes)
                                : new LeaveGroupResponseData().setErrorCode(codeOf(outcomes.get(0))),
                        refusal -> new LeaveGroupResponseData().setErrorCode(refusal.code())));
    }

    private static LeaveGroupResponseData forEach(List<MemberIdentity> callers, List<Optional<ApiException>> outcomes) {
        var response = new LeaveGroupResponseData();
        for (int i = 0; i < callers.size(); i++) {
            response.members()
                    .add(new MemberResponse()
                            .setMemberId(callers.get(i).memberId())
                            .setGroupInstanceId(callers.get(i).instanceId())
                            .setErrorCode(codeOf(outcomes.get(i))));
        }
        return response;
    }

    private static short codeOf(Optional<ApiException> outcome) {
        return outcome.map(ApiError::ofCoordinator)
                .map(ApiError::error)
                .orElse(Errors.NONE)
                .code();
    }
}
