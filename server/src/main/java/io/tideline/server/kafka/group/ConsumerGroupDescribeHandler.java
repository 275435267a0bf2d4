package io.tideline.server.kafka.group;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupDescription;
import io.tideline.coordinator.group.consumer.ConsumerMemberMetadata;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.AuthorizedOperations;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.message.ConsumerGroupDescribeRequestData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.Assignment;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.DescribedGroup;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.Member;
import org.apache.kafka.common.message.ConsumerGroupDescribeResponseData.TopicPartitions;
import org.apache.kafka.common.protocol.Errors;

/** Handles ConsumerGroupDescribe (KIP-848). A classic group is "not found", so clients fall back to DescribeGroups. */
public record ConsumerGroupDescribeHandler(ConnectionContext client) implements ApiHandler {
    private static final byte CLASSIC_PROTOCOL = 0;
    private static final byte CONSUMER_PROTOCOL = 1;

    @Override
    public void handle(KafkaRequest call) {
        ConsumerGroupDescribeRequestData request = call.read(ConsumerGroupDescribeRequestData::new);
        FanIn.<String, DescribedGroup>all(
                request.groupIds().stream().distinct().toList(), (id, done) -> describe(call, id, done), described -> {
                    described.stream()
                            .filter(group ->
                                    request.includeAuthorizedOperations() && group.errorCode() == Errors.NONE.code())
                            .forEach(group -> group.setAuthorizedOperations(
                                    AuthorizedOperations.onGroup(group.groupId(), client)));
                    call.answer(new ConsumerGroupDescribeResponseData().setGroups(described));
                });
    }

    private void describe(KafkaRequest call, String id, Consumer<DescribedGroup> done) {
        if (id.isEmpty()) {
            done.accept(refused(id, new ApiError(Errors.INVALID_GROUP_ID, "The group id is empty.")));
            return;
        }
        client.groups()
                .inspect(
                        id,
                        table -> ConsumerGroup.in(table, id).describe(),
                        ResponseCallbacks.part(
                                call, done, group -> described(id, group), refusal -> refused(id, refusal)));
    }

    private DescribedGroup described(String id, ConsumerGroupDescription group) {
        return new DescribedGroup()
                .setGroupId(id)
                .setGroupState(GroupStates.nameOf(group.state()))
                .setGroupEpoch(group.epoch())
                .setAssignmentEpoch(group.targetEpoch())
                .setAssignorName(group.assignor().toString())
                .setMembers(group.members().stream().map(this::member).toList());
    }

    private Member member(ConsumerGroupDescription.Member member) {
        ConsumerMemberMetadata metadata = member.metadata();
        return new Member()
                .setMemberId(member.id())
                .setInstanceId(metadata.instanceId())
                .setRackId(metadata.rackId())
                .setMemberEpoch(member.epoch())
                .setClientId(metadata.clientId())
                .setClientHost(metadata.host())
                .setSubscribedTopicNames(metadata.subscription().topics().stream()
                        .filter(topic -> client.session().allows(AccessOperation.DESCRIBE, topic))
                        .toList())
                .setSubscribedTopicRegex(metadata.subscription().pattern())
                .setAssignment(assignment(member.assigned()))
                .setTargetAssignment(assignment(member.target()))
                .setMemberType(metadata.isClassic() ? CLASSIC_PROTOCOL : CONSUMER_PROTOCOL);
    }

    private Assignment assignment(Set<TopicIdPartition> partitions) {
        var assignment = new Assignment();
        TopicIdPartition.byTopic(partitions)
                .forEach((id, ofTopic) -> client.session()
                        .topicWithId(id)
                        .filter(topic -> client.session().allows(AccessOperation.DESCRIBE, topic))
                        .ifPresent(topic -> assignment
                                .topicPartitions()
                                .add(new TopicPartitions()
                                        .setTopicId(TopicIds.toKafka(id))
                                        .setTopicName(topic.name())
                                        .setPartitions(ofTopic.stream()
                                                .map(TopicIdPartition::partition)
                                                .toList()))));
        return assignment;
    }

    private static DescribedGroup refused(String id, ApiError refusal) {
        return new DescribedGroup().setGroupId(id).setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage());
    }
}
