package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Handles Heartbeat, which keeps a member of a classic group alive. */
public record HeartbeatHandler(GroupOperations groups) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        HeartbeatRequestData request = call.read(HeartbeatRequestData::new);
        var caller = new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationId());
        groups.run(
                request.groupId(),
                table -> ClassicProtocol.heartbeat(table, request.groupId(), caller),
                ResponseCallbacks.answering(
                        call,
                        alive -> new HeartbeatResponseData(),
                        // Clients do not expect a loading coordinator's error here. No member expires during the load.
                        refusal -> new HeartbeatResponseData()
                                .setErrorCode(refusal.codeWithout(Errors.COORDINATOR_LOAD_IN_PROGRESS, Errors.NONE))));
    }
}
