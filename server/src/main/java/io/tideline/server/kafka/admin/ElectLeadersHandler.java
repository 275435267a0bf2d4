package io.tideline.server.kafka.admin;

import io.tideline.coordinator.cluster.controller.ElectLeaders;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;
import org.apache.kafka.common.message.ElectLeadersRequestData;
import org.apache.kafka.common.message.ElectLeadersResponseData;
import org.apache.kafka.common.message.ElectLeadersResponseData.PartitionResult;
import org.apache.kafka.common.message.ElectLeadersResponseData.ReplicaElectionResult;
import org.apache.kafka.common.protocol.Errors;
import org.jspecify.annotations.Nullable;

/** Handles ElectLeaders (KIP-460), for preferred and unclean leader elections. */
public record ElectLeadersHandler(ConnectionContext client) implements ApiHandler {
    private static final int FIRST_WITH_OVERALL_ERROR = 1;
    private static final Map<Byte, ElectLeaders.Kind> KINDS =
            Map.of((byte) 0, ElectLeaders.Kind.PREFERRED, (byte) 1, ElectLeaders.Kind.UNCLEAN);

    @Override
    public void handle(KafkaRequest call) {
        ElectLeadersRequestData request = call.read(ElectLeadersRequestData::new);
        ElectLeaders.Kind kind = KINDS.get(request.electionType());
        MetadataImage before = client.view();
        List<PartitionName> partitions =
                request.topicPartitions() == null ? allThatNeed(kind, knownTopics(before)) : namedIn(request);
        var response = new ElectLeadersResponseData();
        Consumer<ApiError> refuseAll = refusal -> {
            response.setErrorCode(call.version() >= FIRST_WITH_OVERALL_ERROR ? refusal.code() : 0);
            report(response, partitions, partition -> Optional.of(refusal));
        };
        ChangeBatch changes = new ChangeBatch(call, response);
        if (kind == null) {
            refuseAll.accept(
                    new ApiError(Errors.INVALID_REQUEST, "An election is of type 0 (preferred) or 1 (unclean)."));
        } else {
            changes.add(
                    reply -> client.controller().within(request.timeoutMs()).elect(kind, partitions, reply),
                    after -> report(response, partitions, partition -> errorOf(kind, partition, before, after)),
                    refuseAll);
        }
        changes.run();
    }

    /** The topics of an election that names none. Describe on the cluster covers them all, without any topic ACL. */
    private List<TopicImage> knownTopics(MetadataImage view) {
        return client.session().seesWholeCluster()
                ? List.copyOf(view.topics().values())
                : client.session().visibleTopics();
    }

    private static Optional<ApiError> errorOf(
            ElectLeaders.Kind kind, PartitionName name, MetadataImage before, MetadataImage after) {
        try {
            if (kind.isNeededBy(after.partition(name))) {
                return Optional.of(
                        kind == ElectLeaders.Kind.PREFERRED
                                ? new ApiError(
                                        Errors.PREFERRED_LEADER_NOT_AVAILABLE,
                                        "Its first replica is down or not in sync.")
                                : new ApiError(Errors.ELIGIBLE_LEADERS_NOT_AVAILABLE, "None of its replicas is live."));
            }
            return kind.isNeededBy(before.partition(name))
                    ? Optional.empty()
                    : Optional.of(new ApiError(Errors.ELECTION_NOT_NEEDED, "It has such a leader already."));
        } catch (ApiException unknown) {
            return Optional.of(ApiError.of(unknown).asLookup());
        }
    }

    private static void report(
            ElectLeadersResponseData response,
            List<PartitionName> partitions,
            Function<PartitionName, Optional<ApiError>> outcome) {
        Map<String, ReplicaElectionResult> byTopic = new LinkedHashMap<>();
        for (PartitionName name : partitions) {
            var result = new PartitionResult().setPartitionId(name.partition()).setErrorMessage(null);
            outcome.apply(name)
                    .ifPresent(refusal -> result.setErrorCode(refusal.code()).setErrorMessage(refusal.getMessage()));
            byTopic.computeIfAbsent(name.topic(), topic -> new ReplicaElectionResult().setTopic(topic))
                    .partitionResult()
                    .add(result);
        }
        response.replicaElectionResults().addAll(byTopic.values());
    }

    private static List<PartitionName> namedIn(ElectLeadersRequestData request) {
        return request.topicPartitions().stream()
                .flatMap(topic ->
                        topic.partitions().stream().map(partition -> new PartitionName(topic.topic(), partition)))
                .toList();
    }

    private static List<PartitionName> allThatNeed(ElectLeaders.@Nullable Kind kind, List<TopicImage> topics) {
        return topics.stream()
                .flatMap(topic -> IntStream.range(0, topic.partitions().size())
                        .filter(partition -> kind != null
                                && kind.isNeededBy(topic.partitions().get(partition)))
                        .mapToObj(topic::partitionName))
                .toList();
    }
}
