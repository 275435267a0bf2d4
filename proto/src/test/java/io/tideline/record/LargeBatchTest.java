package io.tideline.record;

import static io.tideline.record.BatchView.HEADER_BYTES;
import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static io.tideline.v1.ErrorCode.CORRUPT_BATCH;
import static io.tideline.v1.ErrorCode.INVALID_RECORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.ZstdOutputStreamNoFinalizer;
import io.tideline.model.ApiException;
import io.tideline.testing.TestBatches;
import io.tideline.v1.ErrorCode;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4FrameOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.xerial.snappy.Snappy;

/** Batches whose records do not fit one window. */
class LargeBatchTest {
    private static final int WINDOW = RecordBytes.MAX_WINDOW_BYTES;
    private static final int[][] KEY_AND_VALUE_SIZES = {
        {3, 10}, {-1, 200_000}, {0, WINDOW - 12}, {5, WINDOW}, {2 * WINDOW, -1}, {-1, 3 * WINDOW}, {7, 0}, {1, 1}
    };

    private final List<List<Object>> written = new ArrayList<>();

    @ParameterizedTest
    @EnumSource
    void recordsOfAnySizeAreReadBack(Compression codec) {
        ByteBuffer batch = mixed().build(codec);

        BatchValidator.validate(batch, Integer.MAX_VALUE);

        assertThat(read(batch)).isEqualTo(written);
    }

    @ParameterizedTest
    @EnumSource
    void filterKeepsLargeRecordsWhole(Compression codec) {
        var filter = new BatchFilter();
        filter.select(BatchView.of(mixed().build(codec)), record -> record.key() == null || record.offset() % 3 == 1);

        written.removeIf(record -> record.get(1) != null && (long) record.get(0) % 3 != 1);
        assertThat(read(filter.rewrite(OptionalLong.of(5)))).isEqualTo(written);
    }

    @Test
    void theLargestBlocksAndWindowsThatKafkaTakesAreTaken() throws IOException {
        byte[] records = recordsOf(mixed().build(Compression.NONE));
        var lz4 = new ByteArrayOutputStream();
        try (OutputStream out = new LZ4FrameOutputStream(lz4, LZ4FrameOutputStream.BLOCKSIZE.SIZE_4MB)) {
            out.write(records);
        }

        assertThat(read(batchOf(Compression.LZ4, lz4.toByteArray()))).isEqualTo(written);
        assertThat(read(batchOf(Compression.ZSTD, zstd(records)))).isEqualTo(written);
        assertThat(read(batchOf(Compression.SNAPPY, Snappy.compress(records)))).isEqualTo(written);
    }

    @Test
    void aZstdWindowOver128MiBIsRefused() throws IOException {
        byte[] frame = zstd(recordsOf(mixed().build(Compression.NONE)));
        int windowDescriptor = 5;
        frame[windowDescriptor] = (byte) ((28 - 10) << 3);

        assertRefused(batchOf(Compression.ZSTD, frame), CORRUPT_BATCH, "memory");
    }

    @Test
    void aSnappyCopyMayReachFurtherBackThan64KiB() throws IOException {
        byte[] literal = new byte[300_000];
        new Random(1).nextBytes(literal);
        int copies = 20_000;
        ByteBuffer block = ByteBuffer.allocate(500_000).order(ByteOrder.LITTLE_ENDIAN);
        int size = literal.length + 64 * copies;
        block.put((byte) (size | 0x80)).put((byte) (size >> 7 | 0x80)).put((byte) (size >> 14));
        block.put((byte) (63 << 2)).putInt(literal.length - 1).put(literal);
        for (int i = 0; i < copies; i++) {
            block.put((byte) (63 << 2 | 3)).putInt(i % 2 == 0 ? 250_000 : 1 + i);
        }

        try (var stream = new SnappyBlockStream(block.flip())) {
            assertThat(stream.readAllBytes()).isEqualTo(Snappy.uncompress(Arrays.copyOf(block.array(), block.limit())));
        }
    }

    @Test
    void aSnappyBlockThatClaimsGigabytesIsRefused() {
        byte[] block = {-1, -1, -1, -1, 7, 0, 'x'};

        assertRefused(batchOf(Compression.SNAPPY, block), CORRUPT_BATCH, "claims 2147483647 bytes");
    }

    @Test
    void endlessEmptyGzipMembersAreRefused() throws IOException {
        var members = new ByteArrayOutputStream();
        new GZIPOutputStream(members).close();
        for (int i = 0; i < 17; i++) {
            members.writeBytes(members.toByteArray());
        }

        assertThatThrownBy(() ->
                        BatchValidator.validate(batchOf(Compression.GZIP, members.toByteArray()), Integer.MAX_VALUE))
                .isInstanceOf(ApiException.class);
    }

    @Test
    void aLargeRecordThatIsCutShortIsRefused() throws IOException {
        List<RecordHeader> last = List.of(RecordHeader.of("h", new byte[2 * WINDOW]));
        byte[] records =
                recordsOf(new BatchBuilder(0).append(0, null, null, last).build(Compression.NONE));

        assertRefused(
                batchOf(Compression.ZSTD, zstd(Arrays.copyOf(records, records.length - 1))),
                INVALID_RECORD,
                "does not fit");
        assertRefused(
                batchOf(Compression.ZSTD, zstd(Arrays.copyOf(records, records.length + 1))), INVALID_RECORD, "follow");
    }

    private BatchBuilder mixed() {
        var random = new Random(7);
        var builder = new BatchBuilder(0);
        for (int i = 0; i < 3_000; i++) {
            int[] sizes = i < KEY_AND_VALUE_SIZES.length ? KEY_AND_VALUE_SIZES[i] : new int[] {4, random.nextInt(200)};
            byte[] key = text(random, sizes[0]);
            byte[] value = text(random, sizes[1]);
            List<RecordHeader> headers = List.of(RecordHeader.of("a", text(random, 9)), RecordHeader.of("b", null));
            builder.append(i, key, value, headers);
            written.add(Arrays.asList((long) i, wrap(key), wrap(value), headers));
        }
        return builder;
    }

    /** Asks for the fields last to first, which is the order that a stream cannot give. */
    private static List<List<Object>> read(ByteBuffer batch) {
        List<List<Object>> records = new ArrayList<>();
        for (RecordCursor record = RecordCursor.over(BatchView.of(batch)); record.next(); ) {
            List<RecordHeader> headers = record.headers();
            ByteBuffer value = record.value();
            assertThat(wrap(record.valueBytes())).isEqualTo(value);
            assertThat(wrap(record.keyBytes())).isEqualTo(record.key());
            assertThat(record.timestamp()).isEqualTo(record.offset());
            records.add(Arrays.asList(record.offset(), record.key(), value, headers));
        }
        return records;
    }

    private ByteBuffer batchOf(Compression codec, byte[] packed) {
        int count = Math.max(1, written.size());
        ByteBuffer batch = ByteBuffer.allocate(HEADER_BYTES + packed.length)
                .put(TestBatches.of("").limit(HEADER_BYTES))
                .put(packed)
                .flip();
        batch.putInt(BatchView.LENGTH, batch.limit() - BatchView.LEADER_EPOCH)
                .putShort(BatchView.ATTRIBUTES, (short) codec.id)
                .putLong(BatchView.BASE_TIMESTAMP, 0)
                .putInt(BatchView.LAST_OFFSET_DELTA, count - 1)
                .putInt(BatchView.RECORD_COUNT, count);
        BatchView.of(batch).seal();
        return batch;
    }

    /** With a window of 128 MiB. */
    private static byte[] zstd(byte[] records) throws IOException {
        var packed = new ByteArrayOutputStream();
        try (OutputStream out = new ZstdOutputStreamNoFinalizer(packed).setWindowLog(27)) {
            out.write(records);
        }
        return packed.toByteArray();
    }

    private static byte[] recordsOf(ByteBuffer uncompressed) {
        byte[] records = new byte[uncompressed.limit() - HEADER_BYTES];
        uncompressed.get(HEADER_BYTES, records);
        return records;
    }

    private static byte[] text(Random random, int size) {
        if (size < 0) {
            return null;
        }
        byte[] text = new byte[size];
        for (int i = 0; i < size; i += 1 + random.nextInt(40)) {
            text[i] = (byte) random.nextInt();
        }
        return text;
    }

    private static ByteBuffer wrap(byte[] bytes) {
        return bytes == null ? null : ByteBuffer.wrap(bytes);
    }

    private static void assertRefused(ByteBuffer batch, ErrorCode code, String words) {
        assertFailsWith(code, () -> BatchValidator.validate(batch, Integer.MAX_VALUE))
                .hasMessageContaining(words);
    }
}
