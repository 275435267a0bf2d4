package io.tideline.server.mirror.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.netty.buffer.Unpooled;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Stream;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SourceFetchCodecTest {
    private static final PartitionName ORDERS = new PartitionName("orders", 0);

    @ParameterizedTest
    @ValueSource(bytes = {0, 1})
    void messagesBeforeV2AreNamedAndNeverPassedOn(byte magic) {
        ByteBuffer old = MemoryRecords.withRecords(magic, 7, Compression.NONE, new SimpleRecord(1, null, new byte[100]))
                .buffer();

        assertThat(decode(old)).isInstanceOfSatisfying(SourceFetch.Refused.class, refused -> {
            assertThat(refused.cause()).isEqualTo(SourceFetch.Cause.OLD_FORMAT);
            assertThat(refused.message()).contains("format v" + magic + " at offset 7");
        });
        assertThat(valuesOf(decode(TestBatches.of("new"), old))).containsExactly("new");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 16, 17, 60, 62})
    void batchThatTheLimitCutsIsLeftOut(int kept) {
        ByteBuffer cut = TestBatches.of("second").limit(kept);

        assertThat(valuesOf(decode(TestBatches.of("first"), cut))).containsExactly("first");
        assertThat(valuesOf(decode(cut))).isEmpty();
    }

    @Test
    void topicsWithoutIdsAreFetchedByName() {
        var position = new SourcePosition(ORDERS, SourceMetadata.NO_TOPIC_ID, 0, 0, 0);
        assertThat(new SourceFetchCodec(List.of(position)).request(1, 0).newest())
                .isEqualTo(12);
    }

    private static List<String> valuesOf(SourceFetch.Result result) {
        return TestBatches.values(((SourceFetch.Batches) result).bytes());
    }

    private static SourceFetch.Result decode(ByteBuffer... pieces) {
        ByteBuffer records = ByteBuffer.allocate(1_000);
        Stream.of(pieces).forEach(piece -> records.put(piece.duplicate()));
        var response = new FetchResponseData();
        response.responses()
                .add(new FetchResponseData.FetchableTopicResponse()
                        .setTopicId(new Uuid(1, 2))
                        .setPartitions(List.of(new FetchResponseData.PartitionData()
                                .setRecords(MemoryRecords.readableRecords(records.flip())))));
        return new SourceFetchCodec(List.of(new SourcePosition(ORDERS, new TopicId(1, 2), 0, 0, 0)))
                .decode(new SourceConnection.Response<>(response, Unpooled.EMPTY_BUFFER))
                .partitions()
                .get(ORDERS);
    }
}
