package io.tideline.server.kafka;

import java.util.List;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData;
import org.apache.kafka.common.message.AddPartitionsToTxnRequestData.AddPartitionsToTxnTopic;
import org.apache.kafka.common.message.DescribeProducersRequestData;
import org.apache.kafka.common.message.DescribeProducersRequestData.TopicRequest;
import org.apache.kafka.common.message.DescribeTransactionsRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.ListTransactionsRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestPartition;
import org.apache.kafka.common.message.TxnOffsetCommitRequestData.TxnOffsetCommitRequestTopic;
import org.apache.kafka.common.message.WriteTxnMarkersRequestData;
import org.apache.kafka.common.protocol.ApiKeys;
import org.apache.kafka.common.protocol.ApiMessage;

/** A good request for each API of transactions. */
final class TransactionSamples {
    static final String ID = "till";

    /** The id that the latest cluster gave to {@link #ID}, with which a sample gets past the coordinator's checks. */
    static volatile long producerId;

    private TransactionSamples() {}

    static InitProducerIdRequestData init() {
        return new InitProducerIdRequestData().setTransactionalId(ID).setTransactionTimeoutMs(60_000);
    }

    static ApiMessage of(ApiKeys api, int version, Requests topic) {
        return switch (api) {
            case ADD_PARTITIONS_TO_TXN -> {
                var request = new AddPartitionsToTxnRequestData()
                        .setV3AndBelowTransactionalId(ID)
                        .setV3AndBelowProducerId(producerId);
                request.v3AndBelowTopics()
                        .add(new AddPartitionsToTxnTopic()
                                .setName(topic.topic())
                                .setPartitions(List.of(0, 1)));
                yield request;
            }
            case ADD_OFFSETS_TO_TXN ->
                new AddOffsetsToTxnRequestData()
                        .setTransactionalId(ID)
                        .setProducerId(producerId)
                        .setGroupId("readers");
            case TXN_OFFSET_COMMIT ->
                new TxnOffsetCommitRequestData()
                        .setTransactionalId(ID)
                        .setProducerId(producerId)
                        .setGroupId("readers")
                        .setTopics(List.of(new TxnOffsetCommitRequestTopic()
                                .setName(topic.topic())
                                .setTopicId(topic.id())
                                .setPartitions(List.of(new TxnOffsetCommitRequestPartition().setCommittedOffset(7)))));
            case END_TXN -> new EndTxnRequestData().setTransactionalId(ID).setProducerId(producerId);
            case WRITE_TXN_MARKERS ->
                new WriteTxnMarkersRequestData()
                        .setMarkers(List.of(new WriteTxnMarkersRequestData.WritableTxnMarker()
                                .setProducerId(producerId)
                                .setTopics(List.of(new WriteTxnMarkersRequestData.WritableTxnMarkerTopic()
                                        .setName(topic.topic())
                                        .setPartitionIndexes(List.of(0))))));
            case DESCRIBE_PRODUCERS -> {
                var request = new DescribeProducersRequestData();
                request.topics().add(new TopicRequest().setName(topic.topic()).setPartitionIndexes(List.of(0)));
                yield request;
            }
            case DESCRIBE_TRANSACTIONS -> new DescribeTransactionsRequestData().setTransactionalIds(List.of(ID));
            case LIST_TRANSACTIONS ->
                new ListTransactionsRequestData()
                        .setStateFilters(List.of("Ongoing"))
                        .setTransactionalIdPattern(version < 2 ? null : "t.{2,3}");
            default -> throw new IllegalArgumentException(api + " is not about transactions");
        };
    }
}
