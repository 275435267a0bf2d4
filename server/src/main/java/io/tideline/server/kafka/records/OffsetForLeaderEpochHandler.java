package io.tideline.server.kafka.records;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.log.state.EpochOffset;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.replication.ReadView;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.server.kafka.translate.ApiHandler;
import io.tideline.server.kafka.translate.ConnectionContext;
import io.tideline.server.kafka.wire.KafkaRequest;
import java.util.Optional;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult;

/** Handles OffsetForLeaderEpoch, by which a consumer detects log truncation after an election (KIP-320). */
public final class OffsetForLeaderEpochHandler implements ApiHandler {
    private final LeaderResolver leaders;

    public OffsetForLeaderEpochHandler(ConnectionContext client) {
        this.leaders = new LeaderResolver(client, AccessOperation.DESCRIBE);
    }

    @Override
    public void handle(KafkaRequest call) {
        var response = new OffsetForLeaderEpochResponseData();
        for (OffsetForLeaderTopic topic :
                call.read(OffsetForLeaderEpochRequestData::new).topics()) {
            response.topics()
                    .add(new OffsetForLeaderTopicResult()
                            .setTopic(topic.topic())
                            .setPartitions(topic.partitions().stream()
                                    .map(asked -> endOf(new PartitionName(topic.topic(), asked.partition()), asked))
                                    .toList()));
        }
        call.answer(response);
    }

    private EpochEndOffset endOf(PartitionName name, OffsetForLeaderPartition asked) {
        var answer = new EpochEndOffset().setPartition(name.partition());
        try {
            ReadView reader = leaders.reader(name, Uuid.ZERO_UUID, asked.currentLeaderEpoch());
            Optional<EpochOffset> found = reader.endOfEpoch(asked.leaderEpoch());
            reader.checkCurrent();
            found.ifPresent(end -> answer.setLeaderEpoch(end.epoch()).setEndOffset(end.endOffset()));
        } catch (ApiError refusal) {
            answer.setErrorCode(refusal.code());
        } catch (ApiException failure) {
            answer.setErrorCode(
                    leaders.explain(failure, name, asked.currentLeaderEpoch()).code());
        }
        return answer;
    }
}
