package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.classic.Classic;
import io.tideline.server.broker.Groups;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.wire.Call;
import org.apache.kafka.common.message.HeartbeatRequestData;
import org.apache.kafka.common.message.HeartbeatResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Handles Heartbeat, which keeps a member of a classic group alive. */
public final class HeartbeatHandler implements Handler {
    private final Groups groups;

    public HeartbeatHandler(Client client) {
        this.groups = client.session().groups();
    }

    @Override
    public void handle(Call call) {
        HeartbeatRequestData request = call.read(HeartbeatRequestData::new);
        var caller = new Caller(request.memberId(), request.groupInstanceId(), request.generationId());
        groups.run(
                request.groupId(),
                table -> Classic.heartbeat(table, request.groupId(), caller),
                Outcomes.answering(
                        call,
                        alive -> new HeartbeatResponseData(),
                        // Clients do not expect a loading coordinator's error here. No member expires during the load.
                        refusal -> new HeartbeatResponseData()
                                .setErrorCode(refusal.codeWithout(Errors.COORDINATOR_LOAD_IN_PROGRESS, Errors.NONE))));
    }
}
