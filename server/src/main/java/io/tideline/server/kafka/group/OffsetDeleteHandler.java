package io.tideline.server.kafka.group;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.PartitionName;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.common.message.OffsetDeleteRequestData;
import org.apache.kafka.common.message.OffsetDeleteResponseData;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponsePartition;
import org.apache.kafka.common.message.OffsetDeleteResponseData.OffsetDeleteResponseTopic;
import org.apache.kafka.common.protocol.Errors;

/** Handles OffsetDelete (KIP-496), which deletes a group's offsets for topics that it does not subscribe to. */
public record OffsetDeleteHandler(ConnectionContext client) implements ApiHandler {
    @Override
    public void handle(KafkaRequest call) {
        OffsetDeleteRequestData request = call.read(OffsetDeleteRequestData::new);
        if (request.groupId().isEmpty()) {
            call.answer(new OffsetDeleteResponseData().setErrorCode(Errors.INVALID_GROUP_ID.code()));
            return;
        }
        Map<String, TopicImage> topics = client.view().topics();
        List<PartitionName> asked = request.topics().stream()
                .flatMap(topic -> topic.partitions().stream()
                        .map(partition -> new PartitionName(topic.name(), partition.partitionIndex())))
                .distinct()
                .toList();
        client.groups()
                .deleteOffsets(
                        request.groupId(),
                        asked,
                        ResponseCallbacks.answering(
                                call,
                                inUse -> describe(asked, topics, inUse),
                                refusal -> new OffsetDeleteResponseData().setErrorCode(refusal.code())));
    }

    private static OffsetDeleteResponseData describe(
            List<PartitionName> asked, Map<String, TopicImage> topics, Set<String> inUse) {
        var response = new OffsetDeleteResponseData();
        for (PartitionName partition : asked) {
            TopicImage topic = topics.get(partition.topic());
            Errors error = inUse.contains(partition.topic()) ? Errors.GROUP_SUBSCRIBED_TO_TOPIC : Errors.NONE;
            if (topic == null || !topic.hasPartition(partition.partition())) {
                error = Errors.UNKNOWN_TOPIC_OR_PARTITION;
            }
            if (response.topics().find(partition.topic()) == null) {
                response.topics().add(new OffsetDeleteResponseTopic().setName(partition.topic()));
            }
            response.topics()
                    .find(partition.topic())
                    .partitions()
                    .add(new OffsetDeleteResponsePartition()
                            .setPartitionIndex(partition.partition())
                            .setErrorCode(error.code()));
        }
        return response;
    }
}
