package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.GroupSummary;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Predicate;
import org.apache.kafka.common.message.ListGroupsRequestData;
import org.apache.kafka.common.message.ListGroupsResponseData;
import org.apache.kafka.common.message.ListGroupsResponseData.ListedGroup;

/** Handles ListGroups, which lists the groups that this broker coordinates. */
public record ListGroupsHandler(GroupOperations groups) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        ListGroupsRequestData request = call.read(ListGroupsRequestData::new);
        Predicate<String> inState = anyOf(request.statesFilter());
        Predicate<String> ofType = anyOf(request.typesFilter());
        groups.list(ResponseCallbacks.answering(
                call,
                all -> new ListGroupsResponseData()
                        .setGroups(all.stream()
                                .map(ListGroupsHandler::describe)
                                .filter(group -> inState.test(group.groupState()) && ofType.test(group.groupType()))
                                .toList()),
                refusal -> new ListGroupsResponseData().setErrorCode(refusal.code())));
    }

    private static ListedGroup describe(GroupSummary group) {
        return new ListedGroup()
                .setGroupId(group.id())
                .setProtocolType(group.protocolType())
                .setGroupState(GroupStates.nameOf(group.state()))
                .setGroupType(group.kind().name().toLowerCase(Locale.ROOT));
    }

    /** An empty filter lets everything pass. */
    private static Predicate<String> anyOf(List<String> filter) {
        Set<String> wanted = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
        filter.forEach(word -> wanted.add(word.strip()));
        return word -> wanted.isEmpty() || wanted.contains(word);
    }
}
