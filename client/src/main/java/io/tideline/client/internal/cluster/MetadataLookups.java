package io.tideline.client.internal.cluster;

import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import io.tideline.v1.PartitionMetadata;
import io.tideline.v1.TopicMetadata;

/** Blocking metadata lookups. Nothing is cached, so each attempt sees the latest leaders. */
public final class MetadataLookups {
    private final ClusterConnection cluster;

    public MetadataLookups(ClusterConnection cluster) {
        this.cluster = cluster;
    }

    public GetMetadataResponse metadata(GetMetadataRequest request) throws InterruptedException {
        Retry retry = new Retry(cluster);
        return retry.run(() -> retry.await(cluster.metadata(request)));
    }

    public TopicMetadata topic(String name) throws InterruptedException {
        Retry retry = new Retry(cluster);
        return retry.run(() -> topicOnce(name, retry));
    }

    /** Makes one attempt to look up a topic, as a step of {@code retry}. */
    public TopicMetadata topicOnce(String name, Retry retry) throws InterruptedException {
        TopicNames.check(name);
        var request = GetMetadataRequest.newBuilder().addTopics(name).build();
        TopicMetadata topic = retry.await(cluster.metadata(request)).getTopicsList().stream()
                .findFirst()
                .orElseThrow(
                        () -> new ApiException(ErrorCode.INTERNAL, "The broker said nothing of topic '" + name + "'."));
        ClientErrors.check(topic.hasError(), topic.getError());
        return topic;
    }

    /** @throws ApiException if the topic has no such partition, or the partition no leader */
    public static int leaderOf(TopicMetadata topic, int partition) {
        PartitionName name = new PartitionName(topic.getName(), partition);
        if (partition >= topic.getPartitionsCount()) {
            throw ClientErrors.noSuchPartition(name, topic.getPartitionsCount());
        }
        PartitionMetadata metadata = topic.getPartitions(partition);
        if (!metadata.hasLeaderId()) {
            throw ClientErrors.noLeader(name);
        }
        return metadata.getLeaderId();
    }
}
