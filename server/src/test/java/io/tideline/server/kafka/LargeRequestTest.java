package io.tideline.server.kafka;

import static io.tideline.server.kafka.Requests.partitions;
import static io.tideline.server.kafka.Requests.readAt;
import static io.tideline.server.kafka.Requests.values;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.errors.InvalidPartitionsException;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchRequestData.FetchPartition;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataRequestData.MetadataRequestTopic;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.message.ProduceRequestData.PartitionProduceData;
import org.apache.kafka.common.message.ProduceResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The broker has one loop, so whatever holds that up holds up the bystander. */
class LargeRequestTest extends OneBroker {
    @Override
    Map<String, String> settings() {
        return Map.of("num.network.threads", "1", "auto.create.topics.enable", "false");
    }

    @Test
    @Tag("full")
    void aFetchOf150000PartitionsIsAnsweredWholeBesideAWriter() {
        wire.call(topic.produce(0, "kept"), 13);
        try (var bystander = new Bystander(cluster, topic)) {
            List<PartitionData> answers = wire.fetch(fetchOf(150_000), 4);
            bystander.assertUndisturbed();
            assertThat(answers.size()).isEqualTo(150_000);
            assertThat(values(answers.get(0))).containsExactly("kept");
            assertThat(answers.stream().skip(2).map(PartitionData::errorCode).distinct())
                    .containsExactly(Errors.UNKNOWN_TOPIC_OR_PARTITION.code());
        }
    }

    @Test
    @Tag("full")
    void offsetsOf150000PartitionsAreListedBesideAWriter() {
        ListOffsetsRequestData request = topic.listOffsets(-1);
        request.topics()
                .get(0)
                .setPartitions(IntStream.range(0, 150_000)
                        .mapToObj(index -> new ListOffsetsPartition()
                                .setPartitionIndex(index)
                                .setTimestamp(-1))
                        .toList());
        try (var bystander = new Bystander(cluster, topic)) {
            ListOffsetsResponseData response = wire.call(request, 1);
            bystander.assertUndisturbed();
            assertThat(response.topics().get(0).partitions().stream().filter(answer -> answer.errorCode() == 0))
                    .hasSize(2);
        }
    }

    @Test
    @Tag("full")
    void aProduceToTheMostPartitionsThatItMayNameIsAnsweredBesideAWriter() {
        ProduceRequestData request = topic.produce(0, "v");
        request.topicData()
                .iterator()
                .next()
                .setPartitionData(IntStream.range(2, 30_002)
                        .mapToObj(index ->
                                new PartitionProduceData().setIndex(index).setRecords(MemoryRecords.EMPTY))
                        .toList());
        try (var bystander = new Bystander(cluster, topic)) {
            ProduceResponseData response = wire.call(request, 7);
            bystander.assertUndisturbed();
            assertThat(response.responses()
                            .iterator()
                            .next()
                            .partitionResponses()
                            .size())
                    .isEqualTo(30_000);
        }
    }

    @Test
    void largeRequestsTakeTurnsKeepTheirOrderAndSurviveASenderThatLeaves() {
        var names = new MetadataRequestData()
                .setTopics(IntStream.range(0, 5_000)
                        .mapToObj(index -> new MetadataRequestTopic().setName("absent-" + index))
                        .toList());
        FetchRequestData fetch = fetchOf(20_000);
        try (Wire leaver = cluster.connect(1)) {
            leaver.send(fetch, 4);
        }
        List<Wire> wires = Stream.generate(() -> cluster.connect(1)).limit(3).toList();
        for (Wire each : wires) {
            each.send(names, 9);
            each.send(topic.fetch(readAt(0, 0)).setMaxWaitMs(0), 4);
            each.send(fetch, 4);
        }

        for (Wire each : wires) {
            try (each) {
                assertThat(each.<MetadataResponseData>receive().topics().size()).isEqualTo(5_000);
                assertThat(partitions(each.<FetchResponseData>receive())).hasSize(1);
                assertThat(partitions(each.<FetchResponseData>receive()).size()).isEqualTo(20_000);
            }
        }
    }

    @Test
    void partitionsThatABrokerCannotHoldAreRefusedBeforeAnyIsMade() {
        try (Admin admin = cluster.admin();
                var bystander = new Bystander(cluster, topic)) {
            // The second count fits an empty broker, but not one that has this test's topic.
            for (int count : List.of(100_000, 19_999)) {
                assertThatThrownBy(admin.createTopics(List.of(new NewTopic("huge", count, (short) 1)))
                                .all()::get)
                        .hasCauseInstanceOf(InvalidPartitionsException.class)
                        .hasMessageContaining("max.broker.partitions is 20000");
            }
            assertThatThrownBy(admin.createPartitions(Map.of(topic.topic(), NewPartitions.increaseTo(20_001)))
                            .all()::get)
                    .hasMessageContaining("max.broker.partitions is 20000");
            bystander.assertUndisturbed();
        }
        assertThat(cluster.topic(1, "huge")).isNull();
        assertThat(cluster.topic(1, topic.topic()).partitions()).hasSize(2);
    }

    private FetchRequestData fetchOf(int partitions) {
        return topic.fetch(IntStream.range(0, partitions)
                .mapToObj(index -> readAt(index, 0))
                .toArray(FetchPartition[]::new));
    }
}
