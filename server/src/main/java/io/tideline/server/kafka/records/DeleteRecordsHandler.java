package io.tideline.server.kafka.records;

import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.server.broker.ClientSession;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.wire.KafkaRequest;
import io.tideline.server.routing.FanIn;
import java.util.OptionalLong;
import org.apache.kafka.common.message.DeleteRecordsRequestData;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsPartition;
import org.apache.kafka.common.message.DeleteRecordsRequestData.DeleteRecordsTopic;
import org.apache.kafka.common.message.DeleteRecordsResponseData;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsPartitionResult;
import org.apache.kafka.common.message.DeleteRecordsResponseData.DeleteRecordsTopicResult;

/** Handles DeleteRecords (KIP-107), which advances a partition's log start offset. */
public record DeleteRecordsHandler(ClientSession session) implements ApiHandler {
    private static final long UP_TO_HIGH_WATERMARK = -1;

    @Override
    public void handle(KafkaRequest call) {
        DeleteRecordsRequestData request = call.read(DeleteRecordsRequestData::new);
        var response = new DeleteRecordsResponseData();
        FanIn unanswered = new FanIn(() -> call.answer(response));
        for (DeleteRecordsTopic topic : request.topics()) {
            var answers = new DeleteRecordsTopicResult().setName(topic.name());
            response.topics().add(answers);
            for (DeleteRecordsPartition asked : topic.partitions()) {
                var answer = new DeleteRecordsPartitionResult().setPartitionIndex(asked.partitionIndex());
                answers.partitions().add(answer);
                OptionalLong offset =
                        asked.offset() == UP_TO_HIGH_WATERMARK ? OptionalLong.empty() : OptionalLong.of(asked.offset());
                Reply<Long> reply = unanswered.expect(
                        answer::setLowWatermark,
                        failure -> answer.setLowWatermark(-1)
                                .setErrorCode(ApiError.ofPartition(failure).code()));
                session.trim(new PartitionName(topic.name(), asked.partitionIndex()), offset, reply);
            }
        }
        unanswered.done();
    }
}
