package io.tideline.server.mirror.kafka;

import io.tideline.model.PartitionName;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.message.DescribeLogDirsRequestData;
import org.apache.kafka.common.message.DescribeLogDirsResponseData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.ListOffsetsRequest;

/** The questions about the bounds and sizes of a source's logs. */
final class SourceLogQueries {
    private final SourceBrokers brokers;

    SourceLogQueries(SourceBrokers brokers) {
        this.brokers = brokers;
    }

    CompletableFuture<Map<PartitionName, SourceOffsets>> offsets(Set<PartitionName> partitions) {
        return brokers.describe(
                        partitions.stream().map(PartitionName::topic).distinct().toList())
                .thenCompose(metadata -> {
                    Map<Integer, Map<PartitionName, Integer>> epochsByLeader = new HashMap<>();
                    partitions.forEach(name -> metadata.partition(name)
                            .filter(partition -> partition.leader() != SourceMetadata.NO_LEADER)
                            .ifPresent(partition -> epochsByLeader
                                    .computeIfAbsent(partition.leader(), leader -> new HashMap<>())
                                    .put(name, partition.leaderEpoch())));
                    Map<PartitionName, SourceOffsets> found = new HashMap<>();
                    return Fanout.together(
                                    epochsByLeader.entrySet(),
                                    led -> offsetsAt(led.getKey(), led.getValue())
                                            .thenAccept(found::putAll))
                            .handle((done, thrown) -> {
                                if (thrown != null && found.isEmpty()) {
                                    throw SourceErrors.of(thrown);
                                }
                                return found;
                            });
                });
    }

    CompletableFuture<Map<PartitionName, Long>> sizes() {
        Map<PartitionName, Long> sizes = new HashMap<>();
        var request = new SourceRequest<>(
                new DescribeLogDirsRequestData().setTopics(null), 1, 4, DescribeLogDirsResponseData.class);
        return brokers.describe(List.of())
                .thenCompose(metadata -> Fanout.together(
                        metadata.brokers().keySet(),
                        broker -> brokers.ask(broker, request).thenAccept(response -> addSizes(response, sizes))))
                .thenApply(done -> sizes);
    }

    /** The high watermark is asked for last, so that it equals the last stable offset only if no transaction was open. */
    private CompletableFuture<Map<PartitionName, SourceOffsets>> offsetsAt(
            int leader, Map<PartitionName, Integer> epochs) {
        return list(leader, epochs, ListOffsetsRequest.EARLIEST_TIMESTAMP, IsolationLevel.READ_UNCOMMITTED)
                .thenCompose(starts -> list(
                                leader, epochs, ListOffsetsRequest.LATEST_TIMESTAMP, IsolationLevel.READ_COMMITTED)
                        .thenCompose(stables -> list(
                                        leader,
                                        epochs,
                                        ListOffsetsRequest.LATEST_TIMESTAMP,
                                        IsolationLevel.READ_UNCOMMITTED)
                                .thenApply(ends -> combine(starts, stables, ends))));
    }

    private static Map<PartitionName, SourceOffsets> combine(
            Map<PartitionName, Long> starts, Map<PartitionName, Long> stables, Map<PartitionName, Long> ends) {
        Map<PartitionName, SourceOffsets> offsets = new HashMap<>();
        ends.forEach((name, end) -> {
            Long start = starts.get(name);
            Long stable = stables.get(name);
            if (start != null && stable != null) {
                offsets.put(name, new SourceOffsets(start, stable, end));
            }
        });
        return offsets;
    }

    private CompletableFuture<Map<PartitionName, Long>> list(
            int leader, Map<PartitionName, Integer> epochs, long timestamp, IsolationLevel isolation) {
        Map<String, ListOffsetsRequestData.ListOffsetsTopic> topics = new HashMap<>();
        epochs.forEach((name, epoch) -> topics.computeIfAbsent(
                        name.topic(), topic -> new ListOffsetsRequestData.ListOffsetsTopic().setName(topic))
                .partitions()
                .add(new ListOffsetsRequestData.ListOffsetsPartition()
                        .setPartitionIndex(name.partition())
                        .setCurrentLeaderEpoch(epoch)
                        .setTimestamp(timestamp)));
        var request = new ListOffsetsRequestData()
                .setReplicaId(ListOffsetsRequest.CONSUMER_REPLICA_ID)
                .setIsolationLevel(isolation.id())
                .setTopics(List.copyOf(topics.values()));
        return brokers.ask(leader, new SourceRequest<>(request, 5, 7, ListOffsetsResponseData.class))
                .thenApply(response -> {
                    Map<PartitionName, Long> offsets = new HashMap<>();
                    response.topics()
                            .forEach(topic -> topic.partitions().stream()
                                    .filter(partition ->
                                            partition.errorCode() == Errors.NONE.code() && partition.offset() >= 0)
                                    .forEach(partition -> offsets.put(
                                            new PartitionName(topic.name(), partition.partitionIndex()),
                                            partition.offset())));
                    return offsets;
                });
    }

    private static void addSizes(DescribeLogDirsResponseData response, Map<PartitionName, Long> sizes) {
        SourceErrors.check(response.errorCode(), "read the sizes of logs", "Describe on the cluster");
        response.results().stream()
                .flatMap(directory -> directory.topics().stream())
                .forEach(topic -> topic.partitions()
                        .forEach(partition -> sizes.merge(
                                new PartitionName(topic.name(), partition.partitionIndex()),
                                partition.partitionSize(),
                                Math::max)));
    }
}
