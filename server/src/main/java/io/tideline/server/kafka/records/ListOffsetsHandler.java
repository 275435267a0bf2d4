package io.tideline.server.kafka.records;

import io.tideline.coordinator.access.Operation;
import io.tideline.log.TimestampedOffset;
import io.tideline.model.PartitionName;
import io.tideline.replication.Isolation;
import io.tideline.replication.Reads;
import io.tideline.replication.loop.Reply;
import io.tideline.server.broker.GuardedReply;
import io.tideline.server.broker.Session;
import io.tideline.server.kafka.translate.Client;
import io.tideline.server.kafka.translate.Countdown;
import io.tideline.server.kafka.translate.Handler;
import io.tideline.server.kafka.translate.Refusal;
import io.tideline.server.kafka.translate.Repeats;
import io.tideline.server.kafka.wire.Call;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.ListOffsetsRequestData;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsPartition;
import org.apache.kafka.common.message.ListOffsetsRequestData.ListOffsetsTopic;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsPartitionResponse;
import org.apache.kafka.common.message.ListOffsetsResponseData.ListOffsetsTopicResponse;
import org.apache.kafka.common.protocol.Errors;

/** Handles ListOffsets, which finds a partition's start, its end, or the offset for a timestamp. */
public final class ListOffsetsHandler implements Handler {
    private static final int FIRST_WITH_EPOCHS = 4;
    private static final int FIRST_WITH_OFFSET_NOT_AVAILABLE = 5;
    private static final int NONE = -1;

    /** What a request's timestamp asks for. Negative timestamps are special values, each valid from some version on. */
    private enum Target {
        TIME(0, 0),
        END(-1, 0),
        START(-2, 0),
        LATEST_TIME(-3, 7),
        LOCAL_START(-4, 8),
        TIERED_END(-5, 9),
        FIRST_TO_UPLOAD(-6, 11);

        private final long timestamp;
        private final int firstVersion;

        Target(long timestamp, int firstVersion) {
            this.timestamp = timestamp;
            this.firstVersion = firstVersion;
        }

        static Target of(long timestamp, int version) {
            for (Target target : values()) {
                if (target.timestamp == Math.min(0, timestamp) && version >= target.firstVersion) {
                    return target;
                }
            }
            throw new Refusal(Errors.UNSUPPORTED_VERSION, "This version gives no meaning to " + timestamp + ".");
        }
    }

    private final Session session;
    private final Leaders leaders;

    public ListOffsetsHandler(Client client) {
        this.session = client.session();
        this.leaders = new Leaders(client, Operation.DESCRIBE);
    }

    @Override
    public void handle(Call call) {
        ListOffsetsRequestData request = call.read(ListOffsetsRequestData::new);
        var response = new ListOffsetsResponseData();
        Countdown unanswered = new Countdown(() -> call.answer(response));
        Set<PartitionName> repeated = Repeats.among(
                request.topics().stream()
                        .flatMap(topic -> topic.partitions().stream()
                                .map(partition -> new PartitionName(topic.name(), partition.partitionIndex())))
                        .toList(),
                name -> name);
        for (ListOffsetsTopic topic : request.topics()) {
            var answers = new ListOffsetsTopicResponse().setName(topic.name());
            response.topics().add(answers);
            for (ListOffsetsPartition asked : topic.partitions()) {
                var answer = new ListOffsetsPartitionResponse().setPartitionIndex(asked.partitionIndex());
                answers.partitions().add(answer);
                PartitionName name = new PartitionName(topic.name(), asked.partitionIndex());
                if (repeated.contains(name)) {
                    answer.setErrorCode(Errors.INVALID_REQUEST.code());
                } else {
                    ask(name, asked, IsolationLevels.of(request.isolationLevel()), call.version(), answer, unanswered);
                }
            }
        }
        unanswered.done();
    }

    private void ask(
            PartitionName name,
            ListOffsetsPartition asked,
            Isolation isolation,
            int version,
            ListOffsetsPartitionResponse answer,
            Countdown unanswered) {
        try {
            Target target = Target.of(asked.timestamp(), version);
            leaders.replica(name, Uuid.ZERO_UUID, asked.currentLeaderEpoch());
            Reply<Optional<TimestampedOffset>> reply = GuardedReply.of(unanswered.expect(
                    found -> found.ifPresent(offset -> answer.setOffset(offset.offset())
                            .setTimestamp(offset.timestampMs())
                            .setLeaderEpoch(version >= FIRST_WITH_EPOCHS ? offset.leaderEpoch() : NONE)),
                    failure -> refuse(answer, leaders.explain(failure, name, asked.currentLeaderEpoch()), version)));
            session.withLeader(
                    name,
                    Operation.DESCRIBE,
                    reply,
                    leader -> find(leader.reads(), target, asked.timestamp(), isolation, reply));
        } catch (Refusal refusal) {
            refuse(answer, refusal, version);
        }
    }

    private static void find(
            Reads reads, Target target, long timestamp, Isolation isolation, Reply<Optional<TimestampedOffset>> reply) {
        switch (target) {
            case TIME -> reads.offsetForTime(timestamp, isolation, reply);
            case LATEST_TIME -> reads.offsetOfLatestTime(isolation, reply);
            case END -> reply.ok(untimed(reads, reads.settledEnd(isolation)));
            case START, LOCAL_START -> reply.ok(untimed(reads, reads.startOffset()));
            case TIERED_END, FIRST_TO_UPLOAD -> reply.ok(Optional.empty());
        }
    }

    private static Optional<TimestampedOffset> untimed(Reads reads, long offset) {
        return Optional.of(
                new TimestampedOffset(offset, NONE, reads.epochAt(offset).orElse(NONE)));
    }

    private static void refuse(ListOffsetsPartitionResponse answer, Refusal refusal, int version) {
        answer.setErrorCode(
                version >= FIRST_WITH_OFFSET_NOT_AVAILABLE
                        ? refusal.code()
                        : refusal.codeWithout(Errors.OFFSET_NOT_AVAILABLE, Errors.LEADER_NOT_AVAILABLE));
    }
}
