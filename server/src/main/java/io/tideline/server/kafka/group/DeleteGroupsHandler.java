package io.tideline.server.kafka.group;

import io.tideline.server.group.GroupOperations;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResult;

/** Handles DeleteGroups, which deletes empty groups and their offsets. */
public record DeleteGroupsHandler(GroupOperations groups) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        DeleteGroupsRequestData request = call.read(DeleteGroupsRequestData::new);
        FanIn.<String, DeletableGroupResult>all(
                request.groupsNames().stream().distinct().toList(),
                (id, done) -> groups.delete(
                        id,
                        ResponseCallbacks.part(
                                call,
                                done,
                                deleted -> new DeletableGroupResult().setGroupId(id),
                                refusal -> new DeletableGroupResult()
                                        .setGroupId(id)
                                        .setErrorCode(refusal.code())
                                        .setErrorMessage(refusal.getMessage()))),
                results -> {
                    var response = new DeleteGroupsResponseData();
                    results.forEach(response.results()::add);
                    call.answer(response);
                });
    }
}
