package io.tideline.server.kafka;

import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.CreateTopicsRequestData;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableReplicaAssignment;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopic;
import org.apache.kafka.common.message.CreateTopicsRequestData.CreatableTopicConfig;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchRequestData.FetchTopic;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceRequestData.TopicProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** Requests about one topic. They carry both its name and its id, and each version sends the one that it has. */
record Requests(String topic, Uuid id) {
    /** @param replicas of each partition */
    static Requests create(TestCluster cluster, String topic, List<List<Integer>> replicas) {
        var wanted = new CreatableTopic().setName(topic).setNumPartitions(-1).setReplicationFactor((short) -1);
        for (List<Integer> brokers : replicas) {
            wanted.assignments()
                    .add(new CreatableReplicaAssignment()
                            .setPartitionIndex(wanted.assignments().size())
                            .setBrokerIds(brokers));
        }
        var request = new CreateTopicsRequestData();
        request.topics().add(wanted);
        try (Wire wire = cluster.connect(cluster.metadata(1).controllerId())) {
            wire.call(request, 7);
        }
        return new Requests(topic, cluster.awaitTopic(topic));
    }

    /** The creation of a topic with one partition and one replica. */
    static CreateTopicsRequestData creation(String topic, Map<String, String> settings) {
        var wanted = new CreatableTopic().setName(topic).setNumPartitions(1).setReplicationFactor((short) 1);
        settings.forEach((name, value) ->
                wanted.configs().add(new CreatableTopicConfig().setName(name).setValue(value)));
        var request = new CreateTopicsRequestData();
        request.topics().add(wanted);
        return request;
    }

    ProduceRequestData produce(int partition, int acks, ByteBuffer batch) {
        var request = new ProduceRequestData().setAcks((short) acks).setTimeoutMs(30_000);
        request.topicData()
                .add(new TopicProduceData()
                        .setName(topic)
                        .setTopicId(id)
                        .setPartitionData(List.of(new PartitionProduceData()
                                .setIndex(partition)
                                .setRecords(MemoryRecords.readableRecords(batch)))));
        return request;
    }

    ProduceRequestData produce(int partition, String... values) {
        return produce(partition, -1, TestBatches.of(values));
    }

    FetchRequestData fetch(FetchPartition... partitions) {
        return new FetchRequestData()
                .setMinBytes(1)
                .setTopics(
                        List.of(new FetchTopic().setTopic(topic).setTopicId(id).setPartitions(List.of(partitions))));
    }

    static FetchPartition readAt(int partition, long offset) {
        return new FetchPartition()
                .setPartition(partition)
                .setFetchOffset(offset)
                .setPartitionMaxBytes(16 << 20);
    }

    ListOffsetsRequestData listOffsets(long timestamp) {
        return new ListOffsetsRequestData()
                .setTopics(List.of(new ListOffsetsTopic()
                        .setName(topic)
                        .setPartitions(List.of(new ListOffsetsPartition().setTimestamp(timestamp)))));
    }

    OffsetForLeaderEpochRequestData endOfEpoch(int epoch) {
        var request = new OffsetForLeaderEpochRequestData();
        request.topics()
                .add(new OffsetForLeaderTopic()
                        .setTopic(topic)
                        .setPartitions(List.of(new OffsetForLeaderPartition().setLeaderEpoch(epoch))));
        return request;
    }

    DeleteRecordsRequestData deleteRecords(long offset) {
        return new DeleteRecordsRequestData()
                .setTopics(List.of(new DeleteRecordsTopic()
                        .setName(topic)
                        .setPartitions(List.of(new DeleteRecordsPartition().setOffset(offset)))));
    }

    static PartitionProduceResponse only(ProduceResponseData response) {
        return response.responses().iterator().next().partitionResponses().get(0);
    }

    static List<PartitionData> partitions(FetchResponseData response) {
        return response.responses().stream()
                .flatMap(topic -> topic.partitions().stream())
                .toList();
    }

    static List<String> values(PartitionData partition) {
        return TestBatches.values(((MemoryRecords) partition.records()).buffer());
    }

    static List<String> values(FetchResponseData response) {
        return partitions(response).stream()
                .flatMap(partition -> values(partition).stream())
                .toList();
    }
}
