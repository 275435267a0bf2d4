package io.tideline.record;

import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static io.tideline.v1.ErrorCode.BATCH_TOO_LARGE;
import static io.tideline.v1.ErrorCode.CORRUPT_BATCH;
import static io.tideline.v1.ErrorCode.INVALID_RECORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class BatchValidatorTest {
    private static final int LIMIT = 8 << 20;

    @Test
    void aBatchCutAtAnyByteIsCorrupt() {
        ByteBuffer batch = TestBatches.of("a", "b");
        for (int length = 0; length < batch.limit(); length++) {
            assertRefused(batch.slice(0, length), CORRUPT_BATCH, "batch");
        }
    }

    @Test
    void aFlippedBitFailsTheChecksum() {
        assertRefused(TestBatches.of("abc").put(68, (byte) 'x'), CORRUPT_BATCH, "checksum");
    }

    @Test
    void twoBatchesAreNotOne() {
        ByteBuffer two = ByteBuffer.allocate(200).put(TestBatches.of("a")).put(TestBatches.of("b"));
        assertRefused(two.flip(), CORRUPT_BATCH, "exactly one");
    }

    @Test
    void anOversizedBatchNamesTheSetting() {
        assertRefused(TestBatches.of("x".repeat(LIMIT)), BATCH_TOO_LARGE, "max.message.bytes");
    }

    @Test
    void aGoodChecksumDoesNotExcuseBadContents() {
        assertRefused(edited(b -> b.put(BatchView.MAGIC, (byte) 1)), CORRUPT_BATCH, "version 1");
        assertRefused(edited(b -> b.putShort(BatchView.ATTRIBUTES, (short) 5)), CORRUPT_BATCH, "codec 5");
        assertRefused(edited(b -> b.putShort(BatchView.ATTRIBUTES, (short) 1)), CORRUPT_BATCH, "gzip");
        assertRefused(edited(b -> b.putShort(BatchView.ATTRIBUTES, (short) 0x20)), INVALID_RECORD, "control");
        assertRefused(edited(b -> b.putInt(BatchView.LAST_OFFSET_DELTA, 9)), INVALID_RECORD, "spans 10");
        assertRefused(edited(b -> b.putLong(BatchView.PRODUCER_ID, 3)), INVALID_RECORD, "producer id 3");
        assertRefused(edited(b -> b.put(BatchView.HEADER_BYTES, (byte) 100)), INVALID_RECORD, "malformed");
        assertRefused(
                edited(b -> b.putInt(BatchView.LAST_OFFSET_DELTA, 0).putInt(BatchView.RECORD_COUNT, 1)),
                INVALID_RECORD,
                "follow");
    }

    @Test
    void aCompactedTopicDemandsKeys() {
        assertThatThrownBy(() -> BatchValidator.validate(
                        TestBatches.of("a"), new BatchValidator.Rules(LIMIT, LIMIT, LIMIT, true)))
                .hasMessageContaining("no key");
    }

    @ParameterizedTest
    @EnumSource
    void everyBadRecordIsListedUpToALimit(Compression compression) {
        var builder = new BatchBuilder(0);
        for (int i = 0; i < 3 * InvalidRecordsException.MAX_LISTED; i++) {
            builder.append(0, i % 2 == 0 ? new byte[1] : null, null, List.of());
        }
        ByteBuffer batch = builder.build(compression);

        assertThatThrownBy(() -> BatchValidator.validate(batch, new BatchValidator.Rules(LIMIT, LIMIT, LIMIT, true)))
                .isInstanceOfSatisfying(
                        InvalidRecordsException.class,
                        e -> assertThat(e.errors())
                                .extracting(InvalidRecordsException.RecordError::index)
                                .hasSize(InvalidRecordsException.MAX_LISTED)
                                .startsWith(1, 3, 5));
    }

    @ParameterizedTest
    @EnumSource
    void offsetDeltasThatDoNotCountUpAreRewritten(Compression compression) {
        ByteBuffer plain = edited(b -> b.put(BatchView.HEADER_BYTES + 3, (byte) 10));
        var sink = new ByteSink(LIMIT >> 10, LIMIT);
        sink.advance(BatchView.HEADER_BYTES);
        compression.compress(plain.slice(BatchView.HEADER_BYTES, plain.limit() - BatchView.HEADER_BYTES), sink);
        ByteBuffer sent = sink.toBuffer().put(0, plain, 0, BatchView.HEADER_BYTES);
        sent.putInt(BatchView.LENGTH, sent.limit() - BatchView.LEADER_EPOCH)
                .putShort(BatchView.ATTRIBUTES, (short) compression.id);
        BatchView.of(sent).setProducer(7, 1, 40);

        ByteBuffer stored = BatchValidator.validate(sent, LIMIT);

        assertThat(BatchValidator.validate(stored, LIMIT)).isNotSameAs(sent).isSameAs(stored);
        assertThat(TestBatches.values(stored)).containsExactly("a", "b");
        assertThat(BatchView.of(stored).compression()).isEqualTo(compression);
        assertThat(BatchView.of(stored).lastSequence()).isEqualTo(41);
    }

    @Test
    void aClientCannotClaimTheBrokersTimeOrADeleteHorizon() {
        ByteBuffer batch = edited(b -> b.putShort(BatchView.ATTRIBUTES, (short) 0x48));

        assertThat(BatchValidator.validate(batch, LIMIT)).isEqualTo(TestBatches.of("a", "b"));
    }

    // K4
    @Test
    void aMissingMaxTimestampIsRepaired() {
        ByteBuffer batch = edited(b -> b.putLong(BatchView.MAX_TIMESTAMP, -1));

        BatchValidator.validate(batch, LIMIT);

        assertThat(batch).isEqualTo(TestBatches.of("a", "b"));
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void theRecordLimitCountsEachInflatedRecordWithoutItsLength(Compression compression) {
        ByteBuffer batch = twoRecordsOf1007Bytes(compression);

        BatchValidator.validate(batch, new BatchValidator.Rules(LIMIT, 1007, Long.MAX_VALUE, false));

        assertFailsWith(
                        INVALID_RECORD,
                        () -> BatchValidator.validate(
                                batch, new BatchValidator.Rules(LIMIT, 1006, Long.MAX_VALUE, false)))
                .hasMessageContainingAll("1007 bytes", "max.decompressed.message.bytes");
    }

    @ParameterizedTest
    @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
    void aBatchThatInflatesPastItsLimitIsRefused(Compression compression) {
        var rules = new BatchValidator.Rules(LIMIT, LIMIT, 2000, false);

        assertFailsWith(BATCH_TOO_LARGE, () -> BatchValidator.validate(twoRecordsOf1007Bytes(compression), rules))
                .hasMessageContaining("inflates");
    }

    @Test
    void limitsOnInflatedSizesDoNotApplyToAnUncompressedBatch() {
        var rules = new BatchValidator.Rules(LIMIT, 1, 1, false);

        assertThatCode(() -> BatchValidator.validate(twoRecordsOf1007Bytes(Compression.NONE), rules))
                .doesNotThrowAnyException();
    }

    private static ByteBuffer twoRecordsOf1007Bytes(Compression compression) {
        return new BatchBuilder(0)
                .append(0, null, new byte[1000], List.of())
                .append(0, null, new byte[1000], List.of())
                .build(compression);
    }

    private static ByteBuffer edited(Consumer<ByteBuffer> edit) {
        ByteBuffer batch = TestBatches.of("a", "b");
        edit.accept(batch);
        BatchView.of(batch).seal();
        return batch;
    }

    private static void assertRefused(ByteBuffer batch, ErrorCode code, String words) {
        assertFailsWith(code, () -> BatchValidator.validate(batch, LIMIT)).hasMessageContaining(words);
    }
}
