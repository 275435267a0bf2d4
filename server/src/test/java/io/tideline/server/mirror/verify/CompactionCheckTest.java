package io.tideline.server.mirror.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.internal.CompactionCheckState;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.server.mirror.verify.CompactionCheck.Extent;
import io.tideline.server.mirror.verify.StretchComparison.Side;
import io.tideline.v1.VerifyMirrorResponse;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A log is written as a word for each offset: a dot where the record is gone, COMMIT or ABORT for a marker, and otherwise
 * a key. A minus makes it a tombstone, a star puts it in a transaction, and an exclamation mark makes it too young to expire.
 */
class CompactionCheckTest {
    private static final long EXPIRED_BEFORE_MS = 1_000;
    private static final long PRODUCER = 7;
    private static final Extent WHOLE = new Extent(0, false);

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            a b a            | . b a           | 1 | 0 | 0
            a b a            | a . a           | 0 | 1 | 0
            a b a            | a b .           | 0 | 1 | 0
            a a a            | . . .           | 2 | 1 | 0
            a a- b           | . . b           | 2 | 0 | 0
            a a-! b          | . . b           | 1 | 1 | 0
            a a- b           | a . b           | 0 | 1 | 0
            . a- b           | a . b           | 1 | 1 | 0
            . . b            | a . b           | 0 | 1 | 0
            a a- a           | a . a           | 1 | 0 | 0
            a a- a-          | a a- .          | 1 | 0 | 0
            a* ABORT         | . .             | 1 | 0 | 0
            a* COMMIT        | . COMMIT        | 0 | 1 | 0
            a a* COMMIT      | . a* COMMIT     | 1 | 0 | 0
            a a* ABORT       | . a* ABORT      | 0 | 1 | 0
            a* a COMMIT      | . a .           | 1 | 0 | 0
            a* a COMMIT      | a* . COMMIT     | 0 | 1 | 0
            a* COMMIT        | a* .            | 0 | 1 | 0
            a* ABORT!        | . .             | 1 | 1 | 0
            a a*             | . a*            | 0 | 0 | 1
            a* b             | . b             | 0 | 0 | 1
            """)
    void missingRecordIsADifferenceUnlessCompactionExplainsIt(
            String one, String other, long removed, long different, long unchecked) {
        for (int stretch : List.of(1, 100)) {
            assertThat(check(one, other, WHOLE, stretch)).containsExactly(removed, different, unchecked);
            assertThat(check(other, one, WHOLE, stretch)).containsExactly(removed, different, unchecked);
        }
    }

    @Test
    void recordBeyondTheEndMayBeTheExplanation() {
        assertThat(check(". b", "a b", new Extent(0, true), 1)).containsExactly(0L, 0L, 1L);
        assertThat(check("a b", ". b", new Extent(0, true), 1)).containsExactly(0L, 1L, 0L);
    }

    @Test
    void retentionExplainsAKeysLatestValue() {
        assertThat(check(". . c", "a b c", new Extent(1, false), 1)).containsExactly(1L, 1L, 0L);
    }

    @Test
    void whatTheTablesHaveNoRoomForIsUnchecked() {
        int keys = CompactionCheck.MAX_ENTRIES + 2;
        String all = IntStream.range(0, keys).mapToObj(key -> "k" + key + " ").collect(Collectors.joining());

        assertThat(check(all + all + "new new-", ". ".repeat(keys) + all + "new .", WHOLE, Integer.MAX_VALUE))
                .containsExactly((long) CompactionCheck.MAX_ENTRIES, 0L, 3L);
    }

    @Test
    void largeCompressedRecordsAreComparedAndCheckedInOneReading() {
        var batch = new BatchBuilder(100).append(0, new byte[300_000], new byte[2 << 20], List.of());
        ByteBuffer compressed = batch.build(Compression.GZIP);
        ByteBuffer plain = new BatchBuilder(100)
                .append(0, new byte[300_000], new byte[2 << 20], List.of())
                .build(Compression.NONE);
        var tally = new VerificationTally();
        var check = new CompactionCheck(CompactionCheckState.getDefaultInstance(), WHOLE, WHOLE, 0, tally);

        StretchComparison.compare(0, 1, new Side(compressed, 0), new Side(plain, 0), check, tally);

        assertThat(tally.response().getEqualRecords()).isOne();
    }

    /** Returns the counts of removed, different and unchecked records. */
    private static List<Long> check(String source, String copy, Extent ofSource, int stretch) {
        int end = source.split(" ", -1).length;
        var tally = new VerificationTally();
        var state = CompactionCheckState.newBuilder()
                .setStartedMs(2 * EXPIRED_BEFORE_MS)
                .build();
        for (long from = 0; from < end; from += stretch) {
            var check = new CompactionCheck(state, ofSource, WHOLE, EXPIRED_BEFORE_MS, tally);
            StretchComparison.compare(
                    from, from + stretch, new Side(log(source), 0), new Side(log(copy), 0), check, tally);
            state = check.state();
            if (from + stretch >= end) {
                check.finish();
            }
        }
        VerifyMirrorResponse.Builder result = tally.response();
        return List.of(result.getRemovedRecords(), result.getDifferentRecords(), result.getUncheckedRecords());
    }

    private static ByteBuffer log(String text) {
        String[] words = text.split(" ", -1);
        ByteBuffer log = ByteBuffer.allocate(100 * words.length);
        for (int offset = 0; offset < words.length; offset++) {
            if (!words[offset].equals(".")) {
                BatchView batch = BatchView.of(batchOf(words[offset]));
                batch.stamp(offset, 0);
                log.put(batch.bytes());
            }
        }
        return log.flip();
    }

    private static ByteBuffer batchOf(String word) {
        long timestamp = word.contains("!") ? EXPIRED_BEFORE_MS + 1 : 0;
        String key = word.replace("!", "").replace("-", "").replace("*", "");
        if (key.equals("COMMIT") || key.equals("ABORT")) {
            return new EndTxnMarker(key.equals("COMMIT"), 0).toBatch(PRODUCER, (short) 0, timestamp);
        }
        BatchBuilder batch = new BatchBuilder(100)
                .append(timestamp, key.getBytes(UTF_8), word.contains("-") ? null : new byte[1], List.of());
        return word.contains("*")
                ? batch.buildTransactional(Compression.NONE, PRODUCER, 0, 0)
                : batch.build(Compression.NONE);
    }
}
