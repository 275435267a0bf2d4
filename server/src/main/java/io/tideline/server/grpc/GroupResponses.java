package io.tideline.server.grpc;

import io.tideline.coordinator.group.DescribedGroup;
import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.GroupSummary;
import io.tideline.coordinator.group.MemberSummary;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.coordinator.group.consumer.ConsumerPolicy;
import io.tideline.model.ApiException;
import io.tideline.server.broker.ClientSession;
import io.tideline.v1.DescribeGroupResponse;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchOffsetsResponse;
import io.tideline.v1.GroupMember;
import io.tideline.v1.GroupSummary.Protocol;
import io.tideline.v1.GroupSummary.State;
import io.tideline.v1.HeartbeatResponse;
import io.tideline.v1.ListGroupsResponse;
import io.tideline.v1.TopicPartitions;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;

/** The coordinator's answers, as the messages of {@code groups.proto}. */
final class GroupResponses {
    private GroupResponses() {}

    /** A topic that has just been deleted is left out, since it no longer has a name. */
    static HeartbeatResponse heartbeat(
            String group, int sessionTimeoutMs, ConsumerGroupHeartbeat.Answer answer, ClientSession session) {
        ConsumerPolicy policy = session.groups().consumerPolicy(group).withSessionTimeout(sessionTimeoutMs);
        var response = HeartbeatResponse.newBuilder()
                .setMemberEpoch(answer.epoch())
                .setHeartbeatIntervalMs(policy.heartbeatIntervalMs())
                .setSessionTimeoutMs(policy.sessionTimeoutMs());
        TopicIdPartition.byTopic(answer.assigned())
                .forEach((id, assigned) -> session.topicWithId(id)
                        .ifPresent(topic -> response.addAssigned(TopicPartitions.newBuilder()
                                .setTopic(topic.name())
                                .setTopicId(id.toString())
                                .addAllPartitions(assigned.stream()
                                        .map(TopicIdPartition::partition)
                                        .toList()))));
        return response.build();
    }

    static FetchOffsetsResponse offsets(FetchedOffsets fetched, boolean mustBeStable) {
        var response = FetchOffsetsResponse.newBuilder();
        if (mustBeStable && !fetched.unstable().isEmpty()) {
            String why = "An open transaction holds an offset of %s. Retry."
                    .formatted(fetched.unstable().iterator().next());
            return response.setError(new ApiException(ErrorCode.UNSTABLE_OFFSETS, why).toProto())
                    .build();
        }
        fetched.offsets().forEach((partition, committed) -> {
            var offset = response.addOffsetsBuilder()
                    .setTopic(partition.topic())
                    .setTopicId(Objects.toString(committed.topicId(), ""))
                    .setPartition(partition.partition())
                    .setOffset(committed.offset())
                    .setMetadata(committed.metadata());
            committed.leaderEpoch().ifPresent(offset::setLeaderEpoch);
        });
        return response.build();
    }

    static DescribeGroupResponse description(DescribedGroup group) {
        return DescribeGroupResponse.newBuilder()
                .setSummary(summary(group.summary()))
                .addAllMembers(
                        group.members().stream().map(GroupResponses::member).toList())
                .build();
    }

    static ListGroupsResponse list(List<GroupSummary> groups) {
        return ListGroupsResponse.newBuilder()
                .addAllGroups(groups.stream().map(GroupResponses::summary).toList())
                .build();
    }

    private static GroupMember member(MemberSummary member) {
        Map<String, TopicPartitions.Builder> topics = new TreeMap<>();
        member.assigned()
                .forEach(partition -> topics.computeIfAbsent(
                                partition.topic(),
                                name -> TopicPartitions.newBuilder().setTopic(name))
                        .addPartitions(partition.partition()));
        var described = GroupMember.newBuilder()
                .setMemberId(member.memberId())
                .setClientId(member.clientId())
                .setHost(member.host());
        topics.values().forEach(described::addAssigned);
        return described.build();
    }

    private static io.tideline.v1.GroupSummary summary(GroupSummary group) {
        return io.tideline.v1.GroupSummary.newBuilder()
                .setGroup(group.id())
                .setState(
                        switch (group.state()) {
                            case EMPTY -> State.STATE_EMPTY;
                            case STABLE -> State.STATE_STABLE;
                            case PREPARING_REBALANCE, COMPLETING_REBALANCE, ASSIGNING, RECONCILING ->
                                State.STATE_REBALANCING;
                        })
                .setProtocol(
                        switch (group.kind()) {
                            case CLASSIC -> Protocol.PROTOCOL_CLASSIC;
                            case CONSUMER -> Protocol.PROTOCOL_CONSUMER;
                        })
                .setMemberCount(group.memberCount())
                .build();
    }
}
