package io.tideline.client.internal.admin;

import io.tideline.client.internal.cluster.Backoff;
import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.MetadataLookups;
import io.tideline.client.internal.cluster.Retry;
import io.tideline.model.ApiException;
import io.tideline.model.TopicNames;
import io.tideline.v1.AlterTopicRequest;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.CreateTopicRequest;
import io.tideline.v1.DeleteTopicRequest;
import io.tideline.v1.DescribePartitionsRequest;
import io.tideline.v1.DescribePartitionsResponse;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.PartitionMetadata;
import io.tideline.v1.PartitionOffsets;
import io.tideline.v1.TopicMetadata;
import io.tideline.v1.TrimPartitionRequest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The admin client's topic operations, each of which goes to the broker that can serve it. Thread-safe. */
public final class TopicAdmin {
    /** @param offsets by partition, for those whose leader gave them */
    public record Described(TopicMetadata topic, Map<Integer, PartitionOffsets> offsets) {}

    private static final Logger LOG = LoggerFactory.getLogger(TopicAdmin.class);
    private static final Duration OFFSETS_TIMEOUT = Duration.ofSeconds(2);
    private static final Duration PROPAGATION_TIMEOUT = Duration.ofSeconds(1);

    private final ClusterConnection cluster;
    private final MetadataLookups lookups;
    private final ControllerCalls controller;

    public TopicAdmin(ClusterConnection cluster) {
        this.cluster = cluster;
        this.lookups = new MetadataLookups(cluster);
        this.controller = new ControllerCalls(cluster);
    }

    public Described create(CreateTopicRequest request) throws InterruptedException {
        String name = request.getName();
        TopicNames.check(name);
        Retry retry = new Retry(cluster);
        var created = retry.run(() -> controller.ask(retry, ClusterGrpc.getCreateTopicMethod(), request, response -> {
            ClientErrors.check(response.hasError(), response.getError());
            return response;
        }));
        awaitPropagation(name, topic -> topic.getId().equals(created.getTopic().getId()));
        try {
            return retry.run(() -> describeIfWritable(name, retry));
        } catch (ApiException failure) {
            if (failure.code() == ErrorCode.NOT_AUTHORIZED) {
                // Permission to create a topic does not include Describe, which waiting for its leaders needs.
                return new Described(created.getTopic(), Map.of());
            }
            String message =
                    "Topic '%s' was created, but takes no writes yet. %s".formatted(name, failure.getMessage());
            throw new ApiException(failure.code(), message).withOutcomeUnknown();
        }
    }

    private Described describeIfWritable(String name, Retry retry) throws InterruptedException {
        Described described = withOffsets(lookups.topicOnce(name, retry), retry);
        int count = described.topic().getPartitionsCount();
        int waiting = count - described.offsets().size();
        if (waiting > 0) {
            throw new ApiException(
                    ErrorCode.UNAVAILABLE,
                    "%d of its %d partitions have no leader that answers.".formatted(waiting, count));
        }
        return described;
    }

    public Described describe(String name) throws InterruptedException {
        return withOffsets(lookups.topic(name), new Retry(cluster));
    }

    private Described withOffsets(TopicMetadata topic, Retry retry) throws InterruptedException {
        Map<Integer, DescribePartitionsRequest.Builder> byLeader = new HashMap<>();
        for (PartitionMetadata partition : topic.getPartitionsList()) {
            if (partition.hasLeaderId()) {
                byLeader.computeIfAbsent(partition.getLeaderId(), leader -> DescribePartitionsRequest.newBuilder())
                        .setTopic(topic.getName())
                        .addPartitions(partition.getPartition());
            }
        }
        List<CompletableFuture<DescribePartitionsResponse>> answers = new ArrayList<>();
        byLeader.forEach((leader, request) -> answers.add(
                cluster.call(leader, ClusterGrpc.getDescribePartitionsMethod(), request.build(), OFFSETS_TIMEOUT)));
        Map<Integer, PartitionOffsets> offsets = new HashMap<>();
        for (var answer : answers) {
            try {
                retry.await(answer).getPartitionsList().stream()
                        .filter(partition -> !partition.hasError())
                        .forEach(partition -> offsets.put(partition.getPartition(), partition));
            } catch (ApiException failure) {
                LOG.debug("A leader of {} gave no offsets: {}", topic.getName(), failure.getMessage());
            }
        }
        return new Described(topic, offsets);
    }

    public void alter(AlterTopicRequest request) throws InterruptedException {
        TopicNames.check(request.getName());
        Retry retry = new Retry(cluster);
        retry.run(() -> controller.ask(retry, ClusterGrpc.getAlterTopicMethod(), request, response -> {
            ClientErrors.check(response.hasError(), response.getError());
            return response;
        }));
        awaitPropagation(
                request.getName(),
                topic -> topic.getSettingsMap()
                                .entrySet()
                                .containsAll(request.getSetMap().entrySet())
                        && request.getUnsetList().stream().noneMatch(topic::containsSettings));
    }

    public void delete(String name) throws InterruptedException {
        TopicNames.check(name);
        var request = DeleteTopicRequest.newBuilder().setName(name).build();
        Retry retry = new Retry(cluster);
        retry.run(() -> controller.ask(retry, ClusterGrpc.getDeleteTopicMethod(), request, response -> {
            boolean deletedByEarlierAttempt =
                    retry.mayHaveChanged() && response.getError().getCode() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION;
            ClientErrors.check(response.hasError() && !deletedByEarlierAttempt, response.getError());
            return response;
        }));
        awaitPropagation(name, TopicMetadata::hasError);
    }

    /** Deletes records from the start of a partition, and returns the new log start offset. */
    public long trim(TrimPartitionRequest request) throws InterruptedException {
        Retry retry = new Retry(cluster);
        return retry.run(() -> {
            int leader = MetadataLookups.leaderOf(lookups.topicOnce(request.getTopic(), retry), request.getPartition());
            var answer = cluster.call(leader, ClusterGrpc.getTrimPartitionMethod(), request, requestTimeout());
            return retry.awaitChange(answer.thenApply(response -> {
                ClientErrors.check(response.hasError(), response.getError());
                return response.getLogStartOffset();
            }));
        });
    }

    /**
     * Waits briefly for a change to reach every broker's metadata, so that the caller's next request sees it on any
     * broker. The change is stored already, so a broker that is slow or down is no reason to fail.
     */
    private void awaitPropagation(String name, Predicate<TopicMetadata> showsChange) throws InterruptedException {
        long deadline = System.nanoTime() + PROPAGATION_TIMEOUT.toNanos();
        var request = GetMetadataRequest.newBuilder().addTopics(name).build();
        Retry retry = new Retry(cluster);
        Backoff backoff = new Backoff();
        try {
            do {
                var views = retry.await(cluster.metadata(request)).getBrokersList().stream()
                        .map(broker -> cluster.call(
                                        broker.getId(),
                                        ClusterGrpc.getGetMetadataMethod(),
                                        request,
                                        PROPAGATION_TIMEOUT)
                                .handle((view, unreachable) -> unreachable != null
                                        || view.getTopicsList().stream()
                                                .allMatch(showsChange.or(TopicAdmin::isHidden))))
                        .toList();
                retry.await(CompletableFuture.allOf(views.toArray(CompletableFuture<?>[]::new)));
                if (views.stream().allMatch(CompletableFuture::join)) {
                    return;
                }
                TimeUnit.NANOSECONDS.sleep(backoff.nextNanos());
            } while (System.nanoTime() - deadline < 0);
        } catch (ApiException failure) {
            LOG.debug("Could not see the change to {} spread: {}", name, failure.getMessage());
        }
    }

    private static boolean isHidden(TopicMetadata topic) {
        return topic.getError().getCode() == ErrorCode.NOT_AUTHORIZED;
    }

    private Duration requestTimeout() {
        return cluster.settings().requestTimeout();
    }
}
