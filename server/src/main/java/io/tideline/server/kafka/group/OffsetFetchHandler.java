package io.tideline.server.kafka.group;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.FetchedOffsets;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.offsets.StoredOffset;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.translate.TopicIds;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.kafka.common.message.OffsetFetchRequestData;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestGroup;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopic;
import org.apache.kafka.common.message.OffsetFetchRequestData.OffsetFetchRequestTopics;
import org.apache.kafka.common.message.OffsetFetchResponseData;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseGroup;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartition;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponsePartitions;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopic;
import org.apache.kafka.common.message.OffsetFetchResponseData.OffsetFetchResponseTopics;
import org.apache.kafka.common.protocol.Errors;

/** Handles OffsetFetch. It works in the form that names many groups (KIP-709), and converts for older versions. */
public record OffsetFetchHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_GROUP_ERROR = 2;
    private static final int FIRST_WITH_MANY_GROUPS = 8;
    private static final int FIRST_WITH_TOPIC_IDS = 10;
    private static final int NONE = -1;

    @Override
    public void handle(KafkaRequest call) {
        OffsetFetchRequestData request = call.read(OffsetFetchRequestData::new);
        if (call.version() < FIRST_WITH_MANY_GROUPS) {
            fetch(
                    call,
                    onlyGroupOf(request),
                    request.requireStable(),
                    group -> call.answer(forOneGroup(request, group, call.version())));
            return;
        }
        // Each group is fetched once, or a small request could ask for a huge response.
        Set<String> named = new HashSet<>();
        FanIn.<OffsetFetchRequestGroup, OffsetFetchResponseGroup>all(
                request.groups().stream()
                        .filter(group -> named.add(group.groupId()))
                        .toList(),
                (group, done) -> fetch(call, group, request.requireStable(), done),
                groups -> call.answer(new OffsetFetchResponseData().setGroups(groups)));
    }

    private void fetch(
            KafkaRequest call, OffsetFetchRequestGroup asked, boolean stable, Consumer<OffsetFetchResponseGroup> done) {
        boolean byId = call.version() >= FIRST_WITH_TOPIC_IDS;
        if (byId && asked.topics() != null) {
            asked.topics()
                    .forEach(topic -> topic.setName(client.topicWithId(topic.topicId())
                            .map(TopicImage::name)
                            .orElse("")));
        }
        // Each topic is authorized once. If an ACL were added meanwhile, an offset that was never looked up would read
        // as never committed.
        Map<String, Errors> topicErrors = new HashMap<>();
        if (asked.topics() != null) {
            asked.topics().forEach(topic -> topicErrors.put(topic.name(), topicError(topic, byId)));
        }
        Optional<List<PartitionName>> partitions = Optional.ofNullable(asked.topics())
                .map(topics -> topics.stream()
                        .filter(topic -> topicErrors.get(topic.name()) == Errors.NONE)
                        .flatMap(topic ->
                                topic.partitionIndexes().stream().map(index -> new PartitionName(topic.name(), index)))
                        .toList());
        var caller = new MemberIdentity(Objects.requireNonNullElse(asked.memberId(), ""), null, asked.memberEpoch());
        var answer = new OffsetFetchResponseGroup().setGroupId(asked.groupId());
        client.groups()
                .fetch(
                        asked.groupId(),
                        caller,
                        partitions,
                        ResponseCallbacks.part(
                                call,
                                done,
                                fetched -> answer.setTopics(describe(
                                        asked.topics() == null ? everythingIn(fetched) : asked.topics(),
                                        fetched,
                                        stable,
                                        topicErrors)),
                                refusal -> answer.setErrorCode(refusal.code())));
    }

    private List<OffsetFetchRequestTopics> everythingIn(FetchedOffsets fetched) {
        Map<String, TopicImage> known = client.view().topics();
        Map<String, OffsetFetchRequestTopics> topics = new LinkedHashMap<>();
        for (PartitionName partition : fetched.offsets().keySet()) {
            TopicImage topic = known.get(partition.topic());
            if (topic != null) {
                topics.computeIfAbsent(
                                topic.name(),
                                name -> new OffsetFetchRequestTopics()
                                        .setName(name)
                                        .setTopicId(TopicIds.toKafka(topic.id())))
                        .partitionIndexes()
                        .add(partition.partition());
            }
        }
        return List.copyOf(topics.values());
    }

    private static List<OffsetFetchResponseTopics> describe(
            List<OffsetFetchRequestTopics> asked,
            FetchedOffsets fetched,
            boolean stable,
            Map<String, Errors> topicErrors) {
        Set<PartitionName> described = new HashSet<>();
        List<OffsetFetchResponseTopics> topics = new ArrayList<>();
        for (OffsetFetchRequestTopics topic : asked) {
            var answers = new OffsetFetchResponseTopics().setName(topic.name()).setTopicId(topic.topicId());
            topics.add(answers);
            Errors topicError = topicErrors.getOrDefault(topic.name(), Errors.NONE);
            for (int index : topic.partitionIndexes()) {
                var partition = new PartitionName(topic.name(), index);
                if (topicError != Errors.NONE) {
                    answers.partitions().add(withoutOffset(index, topicError));
                } else if (described.add(partition)) {
                    answers.partitions().add(describe(partition, fetched, stable));
                }
            }
        }
        return topics;
    }

    private Errors topicError(OffsetFetchRequestTopics topic, boolean byId) {
        if (byId && topic.name().isEmpty()) {
            return Errors.UNKNOWN_TOPIC_ID;
        }
        try {
            client.session().findTopic(topic.name(), AccessOperation.DESCRIBE);
            return Errors.NONE;
        } catch (ApiException failure) {
            return ApiError.ofCoordinator(failure).error();
        }
    }

    private static OffsetFetchResponsePartitions describe(
            PartitionName partition, FetchedOffsets fetched, boolean stable) {
        if (stable && fetched.unstable().contains(partition)) {
            return withoutOffset(partition.partition(), Errors.UNSTABLE_OFFSET_COMMIT);
        }
        StoredOffset committed = fetched.offsets().get(partition);
        if (committed == null) {
            return withoutOffset(partition.partition(), Errors.NONE);
        }
        return new OffsetFetchResponsePartitions()
                .setPartitionIndex(partition.partition())
                .setCommittedOffset(committed.offset())
                .setCommittedLeaderEpoch(committed.leaderEpoch().orElse(NONE))
                .setMetadata(committed.metadata());
    }

    private static OffsetFetchResponsePartitions withoutOffset(int partition, Errors error) {
        return new OffsetFetchResponsePartitions()
                .setPartitionIndex(partition)
                .setCommittedOffset(NONE)
                .setErrorCode(error.code());
    }

    private static OffsetFetchRequestGroup onlyGroupOf(OffsetFetchRequestData request) {
        return new OffsetFetchRequestGroup()
                .setGroupId(request.groupId())
                .setTopics(
                        request.topics() == null
                                ? null
                                : request.topics().stream()
                                        .map(topic -> new OffsetFetchRequestTopics()
                                                .setName(topic.name())
                                                .setPartitionIndexes(topic.partitionIndexes()))
                                        .toList());
    }

    private static OffsetFetchResponseData forOneGroup(
            OffsetFetchRequestData request, OffsetFetchResponseGroup group, int version) {
        Errors error = Errors.forCode(group.errorCode());
        if (error != Errors.NONE && version < FIRST_WITH_GROUP_ERROR) {
            // Old versions get the error on each partition, since an empty response would mean "nothing committed".
            for (OffsetFetchRequestTopic topic : request.topics()) {
                group.topics()
                        .add(new OffsetFetchResponseTopics()
                                .setName(topic.name())
                                .setPartitions(topic.partitionIndexes().stream()
                                        .map(index -> withoutOffset(index, error))
                                        .toList()));
            }
        }
        var response = new OffsetFetchResponseData().setErrorCode(error.code());
        for (OffsetFetchResponseTopics topic : group.topics()) {
            response.topics()
                    .add(new OffsetFetchResponseTopic()
                            .setName(topic.name())
                            .setPartitions(topic.partitions().stream()
                                    .map(partition -> new OffsetFetchResponsePartition()
                                            .setPartitionIndex(partition.partitionIndex())
                                            .setCommittedOffset(partition.committedOffset())
                                            .setCommittedLeaderEpoch(partition.committedLeaderEpoch())
                                            .setMetadata(partition.metadata())
                                            .setErrorCode(partition.errorCode()))
                                    .toList()));
        }
        return response;
    }
}
