package io.tideline.server.kafka;

import static io.tideline.server.kafka.Requests.only;
import static io.tideline.server.kafka.Requests.readAt;
import static io.tideline.server.kafka.Requests.values;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.model.ApiException;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.server.kafka.translate.ApiError;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32C;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.message.InitProducerIdRequestData;
import org.apache.kafka.common.message.InitProducerIdResponseData;
import org.apache.kafka.common.message.ListOffsetsResponseData;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.message.ProduceRequestData;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Test;

class ProduceTest extends OneBroker {
    // K2
    @Test
    void pipelinedRequestsKeepTheirOrderAndAcksZeroGetsNoReply() {
        var bytes = new ByteArrayOutputStream();
        List<String> written = new ArrayList<>();
        for (int i = 0; i < 600; i += 2) {
            bytes.writeBytes(wire.expect(topic.produce(0, "v" + i), 13));
            bytes.writeBytes(Wire.frame(topic.produce(0, 0, TestBatches.of("v" + (i + 1))), 13, -1));
            written.addAll(List.of("v" + i, "v" + (i + 1)));
        }
        bytes.writeBytes(wire.expect(new MetadataRequestData(), 13));
        bytes.writeBytes(wire.expect(topic.fetch(readAt(0, 0)), 18));

        wire.write(bytes.toByteArray());

        for (int i = 0; i < 600; i += 2) {
            assertThat(only(wire.receive()).baseOffset()).isEqualTo(i);
        }
        assertThat(wire.<MetadataResponseData>receive().brokers()).hasSize(1);
        assertThat(values(wire.<FetchResponseData>receive())).isEqualTo(written);
    }

    // K2
    @Test
    void failedWriteWithAcksZeroClosesTheConnectionAfterTheEarlierReplies() {
        wire.send(topic.produce(0, "kept"), 13);
        wire.write(Wire.frame(topic.produce(7, 0, TestBatches.of("lost")), 13, -1));

        assertThat(only(wire.receive()).errorCode()).isZero();
        assertClosedFor(wire, "acks=0", "no partition 7");
    }

    @Test
    void writesWithAcksZeroCountThoughTheirSenderHangsUpAtOnce() {
        var bytes = new ByteArrayOutputStream();
        for (int i = 0; i < 1_000; i++) {
            bytes.writeBytes(Wire.frame(topic.produce(0, 0, TestBatches.of("v")), 13, i));
        }
        try (Wire hasty = cluster.connect(1)) {
            hasty.write(bytes.toByteArray());
        }

        assertThat(wire.values(
                        topic.fetch(readAt(0, 0))
                                .setMaxWaitMs(30_000)
                                .setMinBytes(1_000 * TestBatches.of("v").remaining()),
                        18))
                .hasSize(1_000);
    }

    @Test
    void requestsOfAnySizeMayBeSplitAnywhere() {
        Random random = new Random(1);
        var bytes = new ByteArrayOutputStream();
        List<String> written = new ArrayList<>();
        for (int i = 0; i < 60; i++) {
            written.add(i + "x".repeat(random.nextInt(1 << random.nextInt(20))));
            bytes.writeBytes(wire.expect(topic.produce(0, written.get(i)), 3 + i % 11));
        }

        byte[] all = bytes.toByteArray();
        for (int at = 0, next; at < all.length; at = next) {
            next = Math.min(all.length, at + 1 + random.nextInt(1 << random.nextInt(17)));
            wire.write(Arrays.copyOfRange(all, at, next));
        }

        written.forEach(value -> assertThat(only(wire.receive()).errorCode()).isZero());
        assertThat(storedValues()).isEqualTo(written);
    }

    // K4
    @Test
    void batchWithNoMaxTimestampIsRepairedAndFoundByTime() {
        ByteBuffer batch = TestBatches.of("from Sarama").putLong(35, -1);
        CRC32C checksum = new CRC32C();
        checksum.update(batch.duplicate().position(21));
        batch.putInt(17, (int) checksum.getValue());

        wire.call(topic.produce(0, -1, batch), 7);

        var stored = ((MemoryRecords)
                        wire.fetch(topic.fetch(readAt(0, 0)), 11).get(0).records())
                .firstBatch();
        assertThat(stored.isValid()).isTrue();
        assertThat(stored.maxTimestamp()).isEqualTo(TestBatches.TIMESTAMP);
        ListOffsetsResponseData byTime = wire.call(topic.listOffsets(TestBatches.TIMESTAMP), 11);
        assertThat(byTime.topics().get(0).partitions().get(0).offset()).isZero();
    }

    @Test
    void badWritesGetKafkasCodesAndStoreNothing() {
        ByteBuffer good = TestBatches.of("v");
        ByteBuffer two = ByteBuffer.allocate(2 * good.remaining())
                .put(good.duplicate())
                .put(good.duplicate())
                .flip();
        ByteBuffer zstd =
                new BatchBuilder(0).append(1, null, new byte[999], List.of()).build(Compression.ZSTD);

        assertThat(wire.errorOf(topic.produce(0, 2, good), 13)).isEqualTo(Errors.INVALID_REQUIRED_ACKS);
        assertThat(wire.errorOf(topic.produce(0, 1, two), 13)).isEqualTo(Errors.INVALID_RECORD);
        assertThat(wire.errorOf(topic.produce(0, 1, ByteBuffer.allocate(0)), 13))
                .isEqualTo(Errors.INVALID_RECORD);
        assertThat(wire.errorOf(topic.produce(0, 1, TestBatches.of("v").putInt(17, 0)), 13))
                .isEqualTo(Errors.CORRUPT_MESSAGE);
        assertThat(wire.errorOf(topic.produce(0, 1, zstd), 6)).isEqualTo(Errors.UNSUPPORTED_COMPRESSION_TYPE);
        assertThat(wire.errorOf(topic.produce(0, "x".repeat(2 << 20)), 13)).isEqualTo(Errors.MESSAGE_TOO_LARGE);
        assertThat(wire.errorOf(topic.produce(2, "v"), 13)).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        Requests unknown = new Requests("no such", new Uuid(1, 1));
        assertThat(wire.errorOf(unknown.produce(0, "v"), 12)).isEqualTo(Errors.UNKNOWN_TOPIC_OR_PARTITION);
        assertThat(wire.errorOf(unknown.produce(0, "v"), 13)).isEqualTo(Errors.UNKNOWN_TOPIC_ID);
        assertThat(wire.produce(topic.produce(0, "first"), 13).baseOffset()).isZero();
    }

    @Test
    void batchWithWrongOffsetDeltasIsStoredWithRightOnes() {
        ByteBuffer batch = TestBatches.of("a", "b").put(BatchView.HEADER_BYTES + 3, (byte) 10);
        BatchView.of(batch).setProducer(BatchView.NO_PRODUCER, 0, 0);

        wire.call(topic.produce(0, -1, batch), 7);

        var stored =
                (MemoryRecords) wire.fetch(topic.fetch(readAt(0, 0)), 11).get(0).records();
        assertThat(stored.records()).extracting(record -> record.offset()).containsExactly(0L, 1L);
    }

    @Test
    void unknownProducerAboveSequenceZeroIsToldToRetryAndThenGoesOn() {
        assertThat(wire.errorOf(topic.produce(0, -1, TestBatches.idempotent(7, 0, 40, "v")), 13))
                .isEqualTo(Errors.NOT_LEADER_OR_FOLLOWER);
        assertThat(wire.errorOf(topic.produce(0, -1, TestBatches.idempotent(7, 0, 40, "v")), 13))
                .isEqualTo(Errors.NONE);
    }

    @Test
    void bytesAfterTheBatchAreLeftOut() {
        ByteBuffer batch = TestBatches.of("v");
        ByteBuffer padded =
                ByteBuffer.allocate(batch.remaining() + 3).put(batch).clear();

        assertThat(wire.errorOf(topic.produce(0, -1, padded), 13)).isEqualTo(Errors.NONE);
        assertThat(storedValues()).containsExactly("v");
    }

    @Test
    void retryIsStoredOnceAndAnEpochBumpStartsTheSequenceAgain() {
        InitProducerIdResponseData first = wire.call(new InitProducerIdRequestData().setTransactionalId(null), 5);
        ProduceRequestData write = topic.produce(0, -1, TestBatches.idempotent(first.producerId(), 0, 0, "once"));
        wire.call(write, 13);
        assertThat(wire.produce(write, 13).baseOffset()).isZero();

        InitProducerIdResponseData bumped = wire.call(
                new InitProducerIdRequestData()
                        .setTransactionalId(null)
                        .setProducerId(first.producerId())
                        .setProducerEpoch((short) 0),
                5);
        wire.call(
                topic.produce(0, -1, TestBatches.idempotent(bumped.producerId(), bumped.producerEpoch(), 0, "next")),
                13);

        assertThat(storedValues()).containsExactly("once", "next");
    }

    @Test
    void everyFailureAfterTheAppendTellsTheClientThatItMayHaveBeenWritten() {
        for (ErrorCode code : List.of(
                ErrorCode.NOT_LEADER, ErrorCode.STORAGE_FAILURE, ErrorCode.TIMED_OUT, ErrorCode.NOT_ENOUGH_REPLICAS)) {
            assertThat(ApiError.ofWrite(new ApiException(code, "").withOutcomeUnknown())
                            .error())
                    .isIn(Errors.REQUEST_TIMED_OUT, Errors.NOT_ENOUGH_REPLICAS_AFTER_APPEND);
        }
    }
}
