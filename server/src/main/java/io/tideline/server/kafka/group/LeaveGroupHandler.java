package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.classic.Classic;
import io.tideline.model.Failure;
import io.tideline.server.broker.Groups;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Call;
import java.util.List;
import java.util.Optional;
import org.apache.kafka.common.message.LeaveGroupRequestData;
import org.apache.kafka.common.message.LeaveGroupResponseData;
import org.apache.kafka.common.message.LeaveGroupResponseData.MemberResponse;
import org.apache.kafka.common.protocol.Errors;

/** Handles LeaveGroup, which removes members from a classic group. */
public final class LeaveGroupHandler implements Handler {
    private static final int FIRST_WITH_MANY_MEMBERS = 3;

    private final Groups groups;

    public LeaveGroupHandler(Client client) {
        this.groups = client.session().groups();
    }

    @Override
    public void handle(Call call) {
        LeaveGroupRequestData request = call.read(LeaveGroupRequestData::new);
        boolean many = call.version() >= FIRST_WITH_MANY_MEMBERS;
        List<Caller> callers = many
                ? request.members().stream()
                        .map(member -> new Caller(member.memberId(), member.groupInstanceId(), -1))
                        .toList()
                : List.of(new Caller(request.memberId(), null, -1));
        groups.ask(
                request.groupId(),
                table -> Classic.leave(table, request.groupId(), callers),
                Outcomes.answering(
                        call,
                        outcomes -> many
                                ? forEach(callers, outcomes)
                                : new LeaveGroupResponseData().setErrorCode(codeOf(outcomes.get(0))),
                        refusal -> new LeaveGroupResponseData().setErrorCode(refusal.code())));
    }

    private static LeaveGroupResponseData forEach(List<Caller> callers, List<Optional<Failure>> outcomes) {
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

    private static short codeOf(Optional<Failure> outcome) {
        return outcome.map(Refusal::ofCoordinator)
                .map(Refusal::error)
                .orElse(Errors.NONE)
                .code();
    }
}
