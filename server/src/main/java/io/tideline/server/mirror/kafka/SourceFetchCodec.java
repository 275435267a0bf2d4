package io.tideline.server.mirror.kafka;

import io.tideline.log.state.EpochOffset;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.server.mirror.kafka.SourceConnection.Response;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceFetch.Cause;
import io.tideline.server.mirror.source.SourceFetch.Refused;
import io.tideline.server.mirror.source.SourceFetch.Result;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;

/** One Fetch from a source, as a consumer without a session sends it, and the meaning of its response. */
final class SourceFetchCodec {
    /** The first version that reports a divergence, and the last that names topics. */
    private static final int BY_NAME = 12;

    private static final int NEWEST = 16;
    /** The bytes up to the magic, which every format of messages has in the same place. */
    private static final int MAGIC_END = 17;

    private final List<SourcePosition> positions;

    SourceFetchCodec(List<SourcePosition> positions) {
        this.positions = positions;
    }

    SourceRequest<FetchResponseData> request(int maxBytes, int maxWaitMs) {
        var request =
                new FetchRequestData().setMinBytes(1).setMaxBytes(maxBytes).setMaxWaitMs(maxWaitMs);
        FetchRequestData.FetchTopic topic = null;
        for (SourcePosition position : positions) {
            if (topic == null || !topic.topic().equals(position.partition().topic())) {
                topic = new FetchRequestData.FetchTopic()
                        .setTopic(position.partition().topic())
                        .setTopicId(idOf(position));
                request.topics().add(topic);
            }
            topic.partitions()
                    .add(new FetchRequestData.FetchPartition()
                            .setPartition(position.partition().partition())
                            .setCurrentLeaderEpoch(position.currentLeaderEpoch())
                            .setFetchOffset(position.offset())
                            .setLastFetchedEpoch(position.lastFetchedEpoch())
                            .setPartitionMaxBytes(maxBytes));
        }
        boolean hasIds =
                positions.stream().noneMatch(position -> position.topicId().equals(SourceMetadata.NO_TOPIC_ID));
        return new SourceRequest<>(request, BY_NAME, hasIds ? NEWEST : BY_NAME, FetchResponseData.class);
    }

    /** Takes over the response's frame. */
    SourceFetch decode(Response<FetchResponseData> response) {
        try {
            SourceErrors.check(response.body().errorCode(), "fetch", "Read on the topics");
            Map<Uuid, String> names = new HashMap<>();
            Map<PartitionName, Result> results = new LinkedHashMap<>();
            var unanswered = new Refused(Cause.RETRIABLE, "The source left the partition out of its answer.");
            for (SourcePosition position : positions) {
                names.put(idOf(position), position.partition().topic());
                results.put(position.partition(), unanswered);
            }
            for (FetchResponseData.FetchableTopicResponse topic :
                    response.body().responses()) {
                String name = topic.topic().isEmpty() ? names.getOrDefault(topic.topicId(), "") : topic.topic();
                topic.partitions()
                        .forEach(partition -> results.replace(
                                new PartitionName(name, partition.partitionIndex()), resultOf(name, partition)));
            }
            return new SourceFetch(results, response.frame()::release);
        } catch (RuntimeException e) {
            response.frame().release();
            throw e;
        }
    }

    private static Result resultOf(String topic, FetchResponseData.PartitionData partition) {
        Errors error = Errors.forCode(partition.errorCode());
        return switch (error) {
            case NONE ->
                partition.divergingEpoch().endOffset() >= 0
                        ? new SourceFetch.Diverged(new EpochOffset(
                                partition.divergingEpoch().epoch(),
                                partition.divergingEpoch().endOffset()))
                        : batchesOf(partition);
            case OFFSET_OUT_OF_RANGE -> new Refused(Cause.OUT_OF_RANGE, "The source's log does not have the offset.");
            case UNKNOWN_TOPIC_OR_PARTITION, UNKNOWN_TOPIC_ID, INCONSISTENT_TOPIC_ID ->
                new Refused(Cause.UNKNOWN_TOPIC, "The source's broker does not know the topic " + topic + ".");
            case TOPIC_AUTHORIZATION_FAILED ->
                new Refused(
                        Cause.NOT_AUTHORIZED,
                        "The mirror's login may not read %s. Allow it Read on the topic at the source."
                                .formatted(topic));
            default -> new Refused(Cause.RETRIABLE, "The source answered a fetch with " + error + ".");
        };
    }

    /** A broker cuts its answer off at the limit, in the middle of a batch. */
    private static Result batchesOf(FetchResponseData.PartitionData partition) {
        ByteBuffer bytes = partition.records() instanceof MemoryRecords records
                ? records.buffer().slice()
                : ByteBuffer.allocate(0);
        var batch = new BatchView();
        int end = 0;
        while (batch.wrap(bytes, end).isFramedWithin(bytes.limit() - end)) {
            end += batch.sizeInBytes();
        }
        if (end == 0 && bytes.limit() >= MAGIC_END) {
            if (batch.magic() == 0 || batch.magic() == 1) {
                return new Refused(
                        Cause.OLD_FORMAT,
                        "The source has messages in the format v%d at offset %d, and only v2 can be copied. Delete them there, or let them expire."
                                .formatted(batch.magic(), batch.baseOffset()));
            }
            if (batch.sizeInBytes() <= bytes.limit()) {
                return new Refused(Cause.RETRIABLE, "The source sent a damaged batch.");
            }
        }
        return new SourceFetch.Batches(
                bytes.limit(end),
                new SourceOffsets(partition.logStartOffset(), partition.lastStableOffset(), partition.highWatermark()));
    }

    private static Uuid idOf(SourcePosition position) {
        return new Uuid(position.topicId().high(), position.topicId().low());
    }
}
