package io.tideline.server.kafka.group;

import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.coordinator.group.consumer.TopicPattern;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatRequestData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData.Assignment;
import org.apache.kafka.common.message.ConsumerGroupHeartbeatResponseData.TopicPartitions;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/**
 * Handles ConsumerGroupHeartbeat (KIP-848). It never delays a response: Kafka's clients commit over the same
 * connection, where a delayed heartbeat would block the commits.
 */
public record ConsumerGroupHeartbeatHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_OWN_MEMBER_ID = 1;
    private static final int JOIN = 0;
    private static final int STATIC_LEAVE = -2;
    private static final int SAME_TIMEOUT = -1;

    @Override
    public void handle(KafkaRequest call) {
        ConsumerGroupHeartbeatRequestData request = call.read(ConsumerGroupHeartbeatRequestData::new);
        try {
            check(request, call.version());
            if (request.memberEpoch() < JOIN) {
                leave(call, request);
            } else {
                heartbeat(call, request);
            }
        } catch (ApiError refusal) {
            call.answer(refused(refusal));
        }
    }

    private void leave(KafkaRequest call, ConsumerGroupHeartbeatRequestData request) {
        client.groups()
                .run(
                        request.groupId(),
                        table -> {
                            ConsumerGroup group = ConsumerGroup.in(table, request.groupId());
                            if (request.memberEpoch() == STATIC_LEAVE) {
                                group.leaveTemporarily(request.memberId(), request.instanceId());
                            } else {
                                group.leave(request.memberId(), request.instanceId());
                            }
                        },
                        ResponseCallbacks.answering(
                                call,
                                left -> new ConsumerGroupHeartbeatResponseData()
                                        .setMemberId(request.memberId())
                                        .setMemberEpoch(request.memberEpoch()),
                                ConsumerGroupHeartbeatHandler::refused));
    }

    private void heartbeat(KafkaRequest call, ConsumerGroupHeartbeatRequestData request) {
        var update = new ConsumerGroupHeartbeat.Update(
                request.instanceId(),
                request.rackId(),
                call.context().clientId(),
                client.host(),
                request.subscribedTopicNames(),
                checkedPattern(request.subscribedTopicRegex()),
                request.rebalanceTimeoutMs() == SAME_TIMEOUT ? null : request.rebalanceTimeoutMs(),
                assignor(request.serverAssignor()),
                0);
        String member = request.memberId().isEmpty() ? Uuid.randomUuid().toString() : request.memberId();
        var heartbeat = new ConsumerGroupHeartbeat(member, request.memberEpoch(), 0, update, owned(request), false);
        // A client sends every field after an error or a lost answer, and then expects its assignment again.
        boolean asksForAll =
                update.rebalanceTimeoutMs() != null && hasSubscription(request) && heartbeat.owned() != null;
        client.groups()
                .heartbeat(
                        request.groupId(),
                        heartbeat,
                        ResponseCallbacks.answering(
                                call,
                                answer -> new ConsumerGroupHeartbeatResponseData()
                                        .setMemberId(member)
                                        .setMemberEpoch(answer.epoch())
                                        .setHeartbeatIntervalMs(client.groups()
                                                .consumerPolicy(request.groupId())
                                                .heartbeatIntervalMs())
                                        .setAssignment(
                                                asksForAll || answer.mayHaveChanged()
                                                        ? assignment(answer.assigned())
                                                        : null),
                                ConsumerGroupHeartbeatHandler::refused));
    }

    private static void check(ConsumerGroupHeartbeatRequestData request, int version) {
        int epoch = request.memberEpoch();
        boolean getsAnId = version < FIRST_WITH_OWN_MEMBER_ID && epoch == JOIN;
        require(getsAnId || !request.memberId().isBlank(), "The member id is empty.");
        require(!request.groupId().isBlank(), "The group id is empty.");
        require(request.instanceId() == null || !request.instanceId().isBlank(), "The instance id is empty.");
        require(request.rackId() == null || !request.rackId().isBlank(), "The rack id is empty.");
        require(epoch >= STATIC_LEAVE, "There is no member epoch " + epoch + ".");
        require(epoch != STATIC_LEAVE || request.instanceId() != null, "Only a static member can leave for a while.");
        require(request.rebalanceTimeoutMs() >= SAME_TIMEOUT, "The rebalance timeout is negative.");
        if (epoch == JOIN) {
            require(
                    request.rebalanceTimeoutMs() != SAME_TIMEOUT,
                    "A member that joins must give its rebalance timeout.");
            require(List.of().equals(request.topicPartitions()), "A member that joins must say that it owns nothing.");
            require(hasSubscription(request), "A member that joins must give its topics or a pattern.");
        }
    }

    private static boolean hasSubscription(ConsumerGroupHeartbeatRequestData request) {
        return request.subscribedTopicNames() != null || request.subscribedTopicRegex() != null;
    }

    private static @Nullable Assignor assignor(@Nullable String name) {
        return name == null
                ? null
                : Assignor.named(name)
                        .orElseThrow(() -> new ApiError(
                                Errors.UNSUPPORTED_ASSIGNOR,
                                "There is no assignor '%.100s'. Set group.remote.assignor to one of %s, or leave it unset."
                                        .formatted(name, List.of(Assignor.values()))));
    }

    private @Nullable String checkedPattern(@Nullable String pattern) {
        try {
            if (pattern != null && !pattern.isEmpty()) {
                TopicPattern.check(pattern, client.view().level());
            }
            return pattern;
        } catch (IllegalArgumentException invalid) {
            throw new ApiError(Errors.INVALID_REGULAR_EXPRESSION, String.valueOf(invalid.getMessage()));
        }
    }

    private static @Nullable Set<TopicIdPartition> owned(ConsumerGroupHeartbeatRequestData request) {
        if (request.topicPartitions() == null) {
            return null;
        }
        Set<TopicIdPartition> owned = new TreeSet<>();
        request.topicPartitions()
                .forEach(topic -> topic.partitions()
                        .forEach(partition ->
                                owned.add(new TopicIdPartition(TopicIds.fromKafka(topic.topicId()), partition))));
        return owned;
    }

    private static Assignment assignment(Set<TopicIdPartition> assigned) {
        var assignment = new Assignment();
        TopicIdPartition.byTopic(assigned)
                .forEach((topic, partitions) -> assignment
                        .topicPartitions()
                        .add(new TopicPartitions()
                                .setTopicId(TopicIds.toKafka(topic))
                                .setPartitions(partitions.stream()
                                        .map(TopicIdPartition::partition)
                                        .toList())));
        return assignment;
    }

    private static ConsumerGroupHeartbeatResponseData refused(ApiError refusal) {
        return new ConsumerGroupHeartbeatResponseData()
                .setErrorCode(refusal.code())
                .setErrorMessage(refusal.getMessage());
    }

    private static void require(boolean condition, String otherwise) {
        if (!condition) {
            throw new ApiError(Errors.INVALID_REQUEST, otherwise);
        }
    }
}
