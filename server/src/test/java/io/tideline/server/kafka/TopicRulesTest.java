package io.tideline.server.kafka;

import static io.tideline.server.kafka.Requests.only;
import static io.tideline.server.kafka.Requests.readAt;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import io.tideline.testing.TestBatches;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DescribeConfigsRequestData;
import org.apache.kafka.common.message.DescribeConfigsResponseData;
import org.apache.kafka.common.message.ProduceResponseData.BatchIndexAndErrorMessage;
import org.apache.kafka.common.message.ProduceResponseData.PartitionProduceResponse;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.record.internal.CompressionType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Tests of the topic settings that change what a producer may write, and what is stored. */
class TopicRulesTest extends OneBroker {
    private static final long HOUR = 3_600_000;

    @ParameterizedTest
    @ValueSource(strings = {"uncompressed", "gzip", "snappy", "lz4", "zstd"})
    void everyBatchIsStoredInTheTopicsCodecAndKafkasClientReadsIt(String codec) {
        configure(Map.of("compression.type", codec));
        for (Compression sent : Compression.values()) {
            assertThat(produce(batch(sent, "as " + sent)).errorCode()).isZero();
        }

        var stored =
                (MemoryRecords) wire.fetch(topic.fetch(readAt(0, 0)), 18).get(0).records();

        assertThat(stored.batches()).hasSize(5).allSatisfy(batch -> {
            batch.ensureValid();
            assertThat(batch.compressionType())
                    .isEqualTo(CompressionType.forName(codec.replace("uncompressed", "none")));
        });
        assertThat(stored.records())
                .extracting(record -> UTF_8.decode(record.value()).toString())
                .containsExactly("as none", "as gzip", "as snappy", "as lz4", "as zstd");
    }

    @Test
    void aRecompressedBatchThatIsSentAgainIsStoredOnce() {
        configure(Map.of("compression.type", "zstd"));

        produce(TestBatches.idempotent(7, 0, 0, "paid"));

        assertThat(produce(TestBatches.idempotent(7, 0, 0, "paid")).baseOffset())
                .isZero();
        assertThat(storedValues()).containsExactly("paid");
    }

    @Test
    void batchesThatGrowKeepTheirOrderAndOnlyThoseOverTheLimitAreRefused() {
        configure(Map.of("compression.type", "uncompressed"));
        var bytes = new ByteArrayOutputStream();
        List<String> fitting = new ArrayList<>();
        for (int i = 0; i < 40; i++) {
            String value = i + "x".repeat(i % 10 == 9 ? 2 << 20 : i % 3 * 300_000);
            bytes.writeBytes(wire.expect(
                    topic.produce(0, 1, batch(i % 3 == 0 && i % 10 != 9 ? Compression.NONE : Compression.ZSTD, value)),
                    13));
            if (i % 10 != 9) {
                fitting.add(value);
            }
        }

        wire.write(bytes.toByteArray());

        for (int i = 0; i < 40; i++) {
            assertThat(Errors.forCode(only(wire.receive()).errorCode()))
                    .isEqualTo(i % 10 == 9 ? Errors.MESSAGE_TOO_LARGE : Errors.NONE);
        }
        assertThat(storedValues()).isEqualTo(fitting);
    }

    @Test
    void recordsOutsideTheTimestampBoundsAreNamed() {
        configure(Map.of("message.timestamp.before.max.ms", "" + HOUR, "message.timestamp.after.max.ms", "" + HOUR));
        long now = System.currentTimeMillis();

        PartitionProduceResponse refused = produce(stamped(now, now - 2 * HOUR, -1, now + 2 * HOUR));

        assertThat(Errors.forCode(refused.errorCode())).isEqualTo(Errors.INVALID_TIMESTAMP);
        assertThat(refused.recordErrors())
                .extracting(BatchIndexAndErrorMessage::batchIndex)
                .containsExactly(1, 3);
        assertThat(produce(stamped(now - HOUR / 2, -1, now + HOUR / 2)).baseOffset())
                .isZero();
    }

    @Test
    void oneBoundLeavesTheOtherSideOpen() {
        configure(Map.of("message.timestamp.before.max.ms", "0"));

        assertThat(produce(stamped(Long.MAX_VALUE)).errorCode()).isZero();
    }

    @Test
    void theBoundsDoNotApplyToTimestampsThatTheLeaderReplaces() {
        configure(Map.of("message.timestamp.before.max.ms", "0", "message.timestamp.type", "LogAppendTime"));

        assertThat(produce(stamped(5)).errorCode()).isZero();
    }

    @Test
    void anInheritedMinimumOfReplicasIsDescribedAsItAppliesAndTheTopicsOwnAsItWasSet() {
        assertThat(describedMinInSync()).isEqualTo("1");

        configure(Map.of("min.insync.replicas", "3"));

        assertThat(describedMinInSync()).isEqualTo("3");
    }

    private String describedMinInSync() {
        var request = new DescribeConfigsRequestData()
                .setResources(List.of(new DescribeConfigsRequestData.DescribeConfigsResource()
                        .setResourceType((byte) 2)
                        .setResourceName(topic.topic())
                        .setConfigurationKeys(List.of("min.insync.replicas"))));
        return wire.<DescribeConfigsResponseData>call(request, 4)
                .results()
                .get(0)
                .configs()
                .get(0)
                .value();
    }

    /** Replaces the test's topic with one that has these settings. */
    private void configure(Map<String, String> settings) {
        String name = topic.topic() + "-set";
        wire.call(Requests.creation(name, settings), 7);
        topic = new Requests(name, cluster.awaitTopic(name));
    }

    private PartitionProduceResponse produce(ByteBuffer batch) {
        return wire.produce(topic.produce(0, -1, batch), 13);
    }

    private static ByteBuffer batch(Compression codec, String value) {
        return new BatchBuilder(0)
                .append(TestBatches.TIMESTAMP, null, value.getBytes(UTF_8), List.of())
                .build(codec);
    }

    private static ByteBuffer stamped(long... timestamps) {
        var builder = new BatchBuilder(0);
        for (long timestamp : timestamps) {
            builder.append(timestamp, null, new byte[1], List.of());
        }
        return builder.build(Compression.NONE);
    }
}
