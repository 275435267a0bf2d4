package io.tideline.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.protobuf.ByteString;
import io.tideline.client.NewTopic;
import io.tideline.client.TidelineException;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.record.BatchBuilder;
import io.tideline.record.Compression;
import io.tideline.testing.Eventually;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.CreateTopicRequest;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.FetchEntry;
import io.tideline.v1.FetchRequest;
import io.tideline.v1.ProduceEntry;
import io.tideline.v1.ProduceRequest;
import io.tideline.v1.ProduceResult;
import io.tideline.v1.RecordsGrpc;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.concurrent.TimeUnit;
import java.util.zip.CRC32C;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Through plain generated stubs, as a client in another language would send them. */
class BadRequestTest extends SharedClusterTestBase {
    private static final int MAGIC = 16;
    private static final int CRC = 17;
    private static final int ATTRIBUTES = 21;
    private static final int RECORD_COUNT = 57;

    private TestTopic topic;
    private RecordsGrpc.RecordsBlockingV2Stub leader;

    @BeforeEach
    void createTopic() {
        topic = cluster.createTopic(1, Map.of("max.message.bytes", "1000"));
        topic.write("before");
        leader = RecordsGrpc.newBlockingV2Stub(cluster.channelTo(topic.leaderOf(0)))
                .withDeadlineAfter(Eventually.PATIENCE.toSeconds(), TimeUnit.SECONDS);
    }

    @AfterEach
    void nothingStoredWasHarmed() throws Exception {
        assertThat(produce(topic.name(), 0, batchOf("after")).getBaseOffset()).isEqualTo(1);
        assertThat(topic.values(0)).containsExactly("before", "after");
        topic.awaitIdenticalReplicas();
    }

    @Test
    void aBadChecksumIsRefused() throws Exception {
        byte[] batch = batchOf("value");
        batch[batch.length - 2] ^= 1;

        assertRefused(batch, ErrorCode.CORRUPT_BATCH);
        assertThat(produce(topic.name(), 0, batch).getError().getMessage()).containsPattern("(?i)checksum|crc");
    }

    @Test
    void malformedBatchesAreRefused() throws Exception {
        byte[] good = batchOf("value");
        byte[] noise = new byte[200];
        new Random(1).nextBytes(noise);
        byte[] oldFormat = good.clone();
        oldFormat[MAGIC] = 1;

        for (byte[] batch : List.of(
                new byte[0],
                noise,
                oldFormat,
                Arrays.copyOf(good, 20),
                Arrays.copyOf(good, good.length - 1),
                Arrays.copyOf(good, good.length + 1),
                resealed(ByteBuffer.wrap(good.clone()).putInt(RECORD_COUNT, Integer.MAX_VALUE)),
                resealed(ByteBuffer.wrap(good.clone()).putShort(ATTRIBUTES, (short) 1)))) {
            assertRefused(batch, ErrorCode.CORRUPT_BATCH, ErrorCode.INVALID_RECORD);
        }
    }

    @Test
    void anOversizedBatchIsRefusedWithTheLimit() throws Exception {
        ProduceResult result = produce(topic.name(), 0, batchOf("x".repeat(1000)));

        assertThat(result.getError().getCode()).isEqualTo(ErrorCode.BATCH_TOO_LARGE);
        assertThat(result.getError().getMessage()).contains("max.message.bytes").containsPattern("1,?000");
    }

    @Test
    void sizesThatDoNotMatchTheBytesAreRefused() throws Exception {
        byte[] batch = batchOf("value");
        for (int size : List.of(-1, batch.length + 1, Integer.MAX_VALUE)) {
            assertThat(send(entry(topic.name(), 0).setSize(size), batch)
                            .getError()
                            .getCode())
                    .isEqualTo(ErrorCode.INVALID_REQUEST);
        }
    }

    @Test
    void anUnknownTopicOrPartitionIsNamed() throws Exception {
        for (ProduceResult result : List.of(
                produce("no-such-topic", 0, batchOf("v")),
                produce(topic.name(), 1, batchOf("v")),
                produce(topic.name(), -1, batchOf("v")))) {
            assertThat(result.getError().getCode()).isEqualTo(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION);
            assertThat(result.getError().getMessage()).containsAnyOf("no-such-topic", topic.name());
        }
    }

    @Test
    void anOffsetOutOfRangeIsRefused() throws Exception {
        for (long offset : List.of(-1L, 99L)) {
            var call = leader.fetch();
            call.write(FetchRequest.newBuilder()
                    .addEntries(FetchEntry.newBuilder().setTopic(topic.name()).setOffset(offset))
                    .build());
            call.halfClose();
            var error = call.read().getResults(0).getError();

            assertThat(error.getCode()).isEqualTo(ErrorCode.OFFSET_OUT_OF_RANGE);
            assertThat(error.getMessage()).contains(String.valueOf(offset));
        }
    }

    @Test
    void aTopicNameCannotLeaveTheLogDirectory() {
        var controller = ClusterGrpc.newBlockingStub(cluster.channelTo(cluster.controller()));
        for (String name : List.of("../x", "..", "a/b", "", "x".repeat(250))) {
            var response = controller.createTopic(
                    CreateTopicRequest.newBuilder().setName(name).build());

            assertThat(response.getError().getCode()).isEqualTo(ErrorCode.INVALID_TOPIC_NAME);
        }
        assertThat(cluster.home(1).directory().resolve("x-0")).doesNotExist();
    }

    @Test
    void ourClientReportsTheLimitOfARequestAndDoesNotRetryIt() {
        var huge = NewTopic.named("huge").withSettings(Map.of("cleanup.policy", "x".repeat(3 << 20)));

        assertThatThrownBy(() -> cluster.admin().createTopic(huge))
                .isInstanceOfSatisfying(
                        TidelineException.class,
                        refusal -> assertThat(refusal.isOutcomeUnknown()).isFalse())
                .hasMessageContainingAll("refused the request", "2097152 bytes")
                .hasMessageNotContaining("Gave up");
    }

    private void assertRefused(byte[] batch, ErrorCode... codes) throws Exception {
        var error = produce(topic.name(), 0, batch).getError();
        assertThat(error.getCode()).as(error.getMessage()).isIn((Object[]) codes);
        assertThat(error.getOutcomeUnknown()).isFalse();
    }

    private ProduceResult produce(String name, int partition, byte[] batch) throws Exception {
        return send(entry(name, partition).setSize(batch.length), batch);
    }

    private ProduceResult send(ProduceEntry.Builder entry, byte[] records) throws Exception {
        var call = leader.produce();
        call.write(ProduceRequest.newBuilder()
                .addEntries(entry)
                .setRecords(ByteString.copyFrom(records))
                .build());
        call.halfClose();
        return call.read().getResults(0);
    }

    private static ProduceEntry.Builder entry(String name, int partition) {
        return ProduceEntry.newBuilder().setTopic(name).setPartition(partition);
    }

    private static byte[] batchOf(String value) {
        return ByteString.copyFrom(new BatchBuilder(128)
                        .append(System.currentTimeMillis(), null, value.getBytes(UTF_8), List.of())
                        .build(Compression.NONE))
                .toByteArray();
    }

    /** With a checksum that vouches for the damage. */
    private static byte[] resealed(ByteBuffer batch) {
        var crc = new CRC32C();
        crc.update(batch.duplicate().position(ATTRIBUTES));
        return ByteString.copyFrom(batch.putInt(CRC, (int) crc.getValue())).toByteArray();
    }
}
