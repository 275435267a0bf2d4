package io.tideline.record;

import static io.tideline.testing.ApiAssertions.assertFailsWith;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class RecompressorTest {
    private static final int LIMIT = 8 << 20;
    private static final Recompressor PLAIN = new Recompressor(Compression.NONE, 0);

    @ParameterizedTest
    @EnumSource
    void changesNothingButTheCodec(Compression to) {
        for (Compression from : Compression.values()) {
            ByteBuffer copy = new Recompressor(to, 3).recompress(BatchView.of(batch(from, 2_000)), LIMIT);

            BatchValidator.validate(copy, LIMIT);
            assertThat(BatchView.of(copy).compression()).isEqualTo(to);
            assertThat(PLAIN.recompress(BatchView.of(copy), LIMIT)).isEqualTo(batch(Compression.NONE, 2_000));
        }
    }

    @ParameterizedTest
    @CsvSource({"GZIP, 1, 9", "LZ4, 9, 12", "ZSTD, -131072, 22"})
    void aThoroughLevelGivesASmallerBatch(Compression codec, int fast, int thorough) {
        BatchView batch = BatchView.of(batch(Compression.NONE, 1_000));

        assertThat(new Recompressor(codec, thorough).recompress(batch, LIMIT).remaining())
                .isLessThan(
                        new Recompressor(codec, fast).recompress(batch, LIMIT).remaining());
    }

    @ParameterizedTest
    @CsvSource({"3", "22"})
    void largeRecordsStreamIntoZstd(int level) {
        var builder = new BatchBuilder(0).append(1, null, new byte[3 << 20], List.of());

        ByteBuffer copy = new Recompressor(Compression.ZSTD, level)
                .recompress(BatchView.of(builder.build(Compression.LZ4)), LIMIT);

        assertThat(PLAIN.recompress(BatchView.of(copy), LIMIT)).isEqualTo(builder.build(Compression.NONE));
    }

    @ParameterizedTest
    @EnumSource
    void theLimitIsOnTheCopysExactSize(Compression codec) {
        var recompressor = new Recompressor(codec, 3);
        BatchView batch = BatchView.of(batch(Compression.GZIP, 500));
        int size = recompressor.recompress(batch, LIMIT).remaining();

        assertThat(recompressor.recompress(batch, size).remaining()).isEqualTo(size);
        assertFailsWith(ErrorCode.BATCH_TOO_LARGE, () -> recompressor.recompress(batch, size - 1))
                .hasMessageContaining("max.message.bytes");
    }

    @Test
    void leavesABatchInItsCodecAlone() {
        var recompressor = new Recompressor(Compression.GZIP, 9);

        assertThat(recompressor.changes(BatchView.of(batch(Compression.GZIP, 1))))
                .isFalse();
        assertThat(recompressor.changes(BatchView.of(batch(Compression.NONE, 1))))
                .isTrue();
    }

    private static ByteBuffer batch(Compression codec, int records) {
        var random = new Random(1);
        var builder = new BatchBuilder(0);
        for (int i = 0; i < records; i++) {
            String value = "order %d of customer %d was paid".formatted(random.nextInt(1_000), random.nextInt(50));
            builder.append(
                    random.nextInt(100), new byte[] {(byte) i}, value.getBytes(StandardCharsets.UTF_8), List.of());
        }
        return builder.buildTransactional(codec, 7, 2, 40);
    }
}
