package io.tideline.server.kafka.records;

import io.tideline.coordinator.access.Operation;
import io.tideline.log.EpochOffset;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.replication.Reads;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.wire.Call;
import java.util.Optional;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderPartition;
import org.apache.kafka.common.message.OffsetForLeaderEpochRequestData.OffsetForLeaderTopic;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.EpochEndOffset;
import org.apache.kafka.common.message.OffsetForLeaderEpochResponseData.OffsetForLeaderTopicResult;

/** Handles OffsetForLeaderEpoch, by which a consumer detects log truncation after an election (KIP-320). */
public final class OffsetForLeaderEpochHandler implements Handler {
    private final Leaders leaders;

    public OffsetForLeaderEpochHandler(Client client) {
        this.leaders = new Leaders(client, Operation.DESCRIBE);
    }

    @Override
    public void handle(Call call) {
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
            Reads reads = leaders.reads(name, Uuid.ZERO_UUID, asked.currentLeaderEpoch());
            Optional<EpochOffset> found = reads.endOfEpoch(asked.leaderEpoch());
            reads.slices().checkLeading();
            found.ifPresent(end -> answer.setLeaderEpoch(end.epoch()).setEndOffset(end.endOffset()));
        } catch (Refusal refusal) {
            answer.setErrorCode(refusal.code());
        } catch (Failure failure) {
            answer.setErrorCode(
                    leaders.explain(failure, name, asked.currentLeaderEpoch()).code());
        }
        return answer;
    }
}
