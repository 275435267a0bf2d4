package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.classic.ClassicMemberState;
import io.tideline.coordinator.group.classic.ClassicProtocol;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.AuthorizedOperations;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import org.apache.kafka.common.message.DescribeGroupsRequestData;
import org.apache.kafka.common.message.DescribeGroupsResponseData;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroup;
import org.apache.kafka.common.message.DescribeGroupsResponseData.DescribedGroupMember;
import org.apache.kafka.common.protocol.Errors;

/** Handles DescribeGroups, for classic groups. A group of the consumer protocol is reported as not found. */
public record DescribeGroupsHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_UNKNOWN_GROUP = 6;

    @Override
    public void handle(KafkaRequest call) {
        DescribeGroupsRequestData request = call.read(DescribeGroupsRequestData::new);
        FanIn.<String, DescribedGroup>all(
                request.groups().stream().distinct().toList(),
                (id, done) -> client.groups()
                        .inspect(
                                id,
                                table -> ClassicProtocol.describe(table, id),
                                ResponseCallbacks.part(
                                        call,
                                        done,
                                        DescribeGroupsHandler::describe,
                                        refusal -> refuse(id, refusal, call.version()))),
                described -> {
                    described.stream()
                            .filter(group ->
                                    request.includeAuthorizedOperations() && group.errorCode() == Errors.NONE.code())
                            .forEach(group -> group.setAuthorizedOperations(
                                    AuthorizedOperations.onGroup(group.groupId(), client)));
                    call.answer(new DescribeGroupsResponseData().setGroups(described));
                });
    }

    private static DescribedGroup describe(ClassicProtocol.Description description) {
        GroupSummary summary = description.summary();
        boolean stable = summary.state() == GroupSummary.State.STABLE;
        var group = new DescribedGroup()
                .setGroupId(summary.id())
                .setGroupState(GroupStates.nameOf(summary.state()))
                .setProtocolType(summary.protocolType())
                .setProtocolData(stable ? description.snapshot().generation().protocol() : "");
        for (ClassicMemberState member : description.snapshot().members()) {
            var described = new DescribedGroupMember()
                    .setMemberId(member.id())
                    .setGroupInstanceId(member.instanceId())
                    .setClientId(member.memberMetadata().clientId())
                    .setClientHost(member.memberMetadata().host())
                    .setMemberAssignment(ByteArrays.of(member.assignment()));
            if (stable) {
                described.setMemberMetadata(ByteArrays.of(member.metadata()));
            }
            group.members().add(described);
        }
        return group;
    }

    private static DescribedGroup refuse(String id, ApiError refusal, int version) {
        boolean gone = refusal.error() == Errors.GROUP_ID_NOT_FOUND;
        var group = new DescribedGroup().setGroupId(id).setGroupState(gone ? GroupStates.GONE : "");
        return version >= FIRST_WITH_UNKNOWN_GROUP
                ? group.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage())
                : group.setErrorCode(refusal.codeWithout(Errors.GROUP_ID_NOT_FOUND, Errors.NONE));
    }
}
