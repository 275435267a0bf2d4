package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.coordinator.group.classic.SyncGroup;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.common.message.SyncGroupRequestData;
import org.apache.kafka.common.message.SyncGroupResponseData;
import org.apache.kafka.common.protocol.Errors;

/** Handles SyncGroup, the second phase of a classic group's rebalance, which distributes the assignment. */
public record SyncGroupHandler(GroupOperations groups) implements ApiHandler {
    private static final int FIRST_WITH_PROTOCOL = 5;

    @Override
    public void handle(KafkaRequest call) {
        SyncGroupRequestData request = call.read(SyncGroupRequestData::new);
        if (call.version() >= FIRST_WITH_PROTOCOL
                && (request.protocolType() == null || request.protocolName() == null)) {
            call.answer(new SyncGroupResponseData().setErrorCode(Errors.INCONSISTENT_GROUP_PROTOCOL.code()));
            return;
        }
        Map<String, ByteBuffer> assignments = new HashMap<>();
        request.assignments().forEach(each -> assignments.put(each.memberId(), ByteBuffer.wrap(each.assignment())));
        var caller = new MemberIdentity(request.memberId(), request.groupInstanceId(), request.generationId());
        var sync = new SyncGroup(caller, request.protocolType(), request.protocolName(), assignments);
        groups.<SyncGroup.Result>submit(
                request.groupId(),
                (table, reply) -> ClassicProtocol.sync(table, request.groupId(), sync, reply),
                ResponseCallbacks.answering(
                        call,
                        result -> new SyncGroupResponseData()
                                .setProtocolType(result.generation().protocolType())
                                .setProtocolName(result.generation().protocol())
                                .setAssignment(ByteArrays.of(result.assignment())),
                        // Clients do not expect COORDINATOR_LOAD_IN_PROGRESS here, so they are told to rejoin.
                        refusal -> new SyncGroupResponseData()
                                .setErrorCode(refusal.codeWithout(
                                        Errors.COORDINATOR_LOAD_IN_PROGRESS, Errors.REBALANCE_IN_PROGRESS))));
    }
}
