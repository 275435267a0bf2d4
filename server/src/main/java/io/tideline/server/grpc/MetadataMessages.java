package io.tideline.server.grpc;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.topic.InternalTopic;
import io.tideline.v1.BrokerMetadata;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import io.tideline.v1.PartitionMetadata;
import io.tideline.v1.TopicMetadata;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.Map;

/** The conversion of a metadata image to the messages that clients get. */
final class MetadataMessages {
    private MetadataMessages() {}

    static GetMetadataResponse describe(ClientSession session, String listener, GetMetadataRequest request) {
        MetadataImage view = session.view();
        GetMetadataResponse.Builder response = GetMetadataResponse.newBuilder().setClusterId(view.clusterId());
        view.controller().filter(view::isAdmitted).ifPresent(controller -> response.setControllerId(controller.id()));
        for (BrokerRegistration broker : view.liveBrokers()) {
            Address address = broker.listeners().getOrDefault(listener, broker.grpcAddress());
            response.addBrokers(BrokerMetadata.newBuilder()
                    .setId(broker.id())
                    .setHost(address.host())
                    .setPort(address.port()));
        }
        Collection<String> names = request.getAllTopics()
                ? session.visibleTopics().stream().map(TopicImage::name).toList()
                : new LinkedHashSet<>(request.getTopicsList());
        for (String name : names) {
            try {
                response.addTopics(describe(session.locate(name), session));
            } catch (ApiException unknown) {
                response.addTopics(TopicMetadata.newBuilder().setName(name).setError(unknown.toProto()));
            }
        }
        // The digest is of an image no later than any topic's, so the next request sees a change in between.
        return response.setDigest(new LeaderDigests(view).of(request, session::mayLocate))
                .build();
    }

    static TopicMetadata describe(TopicImage topic, ClientSession session) {
        TopicMetadata.Builder metadata = TopicMetadata.newBuilder()
                .setName(topic.name())
                .setId(topic.id().toString())
                .setInternal(InternalTopic.isInternal(topic.name()))
                .putAllSettings(session.allows(AccessOperation.DESCRIBE_CONFIGS, topic) ? topic.settings() : Map.of());
        for (PartitionState state : topic.partitions()) {
            PartitionMetadata.Builder partition = PartitionMetadata.newBuilder()
                    .setPartition(metadata.getPartitionsCount())
                    .setLeaderEpoch(state.leaderEpoch())
                    .addAllReplicas(state.replicas())
                    .addAllIsr(state.isr());
            state.leader().ifPresent(partition::setLeaderId);
            metadata.addPartitions(partition);
        }
        return metadata.build();
    }
}
