package io.tideline.server.kafka.group;

import io.tideline.server.broker.Gather;
import io.tideline.server.broker.Groups;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.wire.Call;
import org.apache.kafka.common.message.DeleteGroupsRequestData;
import org.apache.kafka.common.message.DeleteGroupsResponseData;
import org.apache.kafka.common.message.DeleteGroupsResponseData.DeletableGroupResult;

/** Handles DeleteGroups, which deletes empty groups and their offsets. */
public final class DeleteGroupsHandler implements Handler {
    private final Groups groups;

    public DeleteGroupsHandler(Client client) {
        this.groups = client.session().groups();
    }

    @Override
    public void handle(Call call) {
        DeleteGroupsRequestData request = call.read(DeleteGroupsRequestData::new);
        Gather.<String, DeletableGroupResult>all(
                request.groupsNames().stream().distinct().toList(),
                (id, done) -> groups.delete(
                        id,
                        Outcomes.part(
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
