package io.tideline.server.mirror.verify;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Lists;
import io.tideline.record.BatchView;
import io.tideline.server.mirror.verify.StretchComparison.Side;
import io.tideline.v1.VerifyMirrorResponse;
import java.nio.ByteBuffer;
import java.util.List;
import org.apache.kafka.common.compress.Compression;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.internals.RecordHeader;
import org.apache.kafka.common.record.TimestampType;
import org.apache.kafka.common.record.internal.MemoryRecords;
import org.apache.kafka.common.record.internal.MemoryRecordsBuilder;
import org.apache.kafka.common.record.internal.SimpleRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * A log is written as its batches, with a character for each offset: a dot where the record is gone, and a letter for a
 * record. A capital changes one field: K the key, V the value, T the timestamp and H a header.
 */
class StretchComparisonTest {
    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            rrr rr  | 0 | rrr rr  | 0 | 5 | 0 | 0
            rrr rr  | 0 | rKV TH  | 0 | 1 | 0 | 4
            rrr rr  | 0 | r.r rr  | 0 | 4 | 0 | 1
            rrr rr  | 0 | ... rr  | 0 | 2 | 0 | 3
            rrr ..  | 0 | rrr rr  | 0 | 3 | 0 | 2
            ... rr  | 3 | rrr rr  | 0 | 2 | 3 | 0
            ... r.  | 3 | rrr rr  | 0 | 1 | 3 | 1
            .rr r.  | 5 | r.r .r  | 5 | 1 | 4 | 0
            .rr rr  | 5 | rVr rr  | 5 | 3 | 1 | 1
            rrr rr  | 5 | rr rrr  | 5 | 0 | 0 | 5
            """)
    void onlyRetentionExcusesAMissingRecord(
            String source,
            long removedAtSource,
            String copy,
            long removedHere,
            long equal,
            long removed,
            long different) {
        VerifyMirrorResponse.Builder result =
                compare(0, 5, new Side(log(source), removedAtSource), new Side(log(copy), removedHere));

        assertThat(List.of(result.getEqualRecords(), result.getRemovedRecords(), result.getDifferentRecords()))
                .containsExactly(equal, removed, different);
        assertThat(result.getDifferencesCount() > 0).isEqualTo(different > 0);
    }

    @Test
    void onlyTheRecordsOfTheStretchCount() {
        VerifyMirrorResponse.Builder result = compare(1, 4, new Side(log("rrr rr r"), 0), new Side(log("rrr rV"), 0));
        assertThat(result.build())
                .isEqualTo(VerifyMirrorResponse.newBuilder()
                        .setEqualRecords(3)
                        .setNextOffset(4)
                        .build());
    }

    @Test
    void anotherLeaderEpochOrADamagedBatchIsADifference() {
        ByteBuffer restamped = log("rr");
        BatchView.of(restamped).stamp(0, 9);
        ByteBuffer damaged = log("rr");
        damaged.put(damaged.limit() - 1, (byte) 0x55);

        assertThat(differences(restamped))
                .containsExactly("The batches at offset 0 differ in their offsets, epoch, producer or type.");
        assertThat(differences(damaged)).containsExactly("The batch at offset 0 is damaged here.");
    }

    private static VerifyMirrorResponse.Builder compare(long from, long to, Side source, Side copy) {
        var tally = new VerificationTally();
        StretchComparison.compare(from, to, source, copy, null, tally);
        return tally.response();
    }

    private static List<String> differences(ByteBuffer copy) {
        return compare(0, 2, new Side(log("rr"), 0), new Side(copy, 0)).getDifferencesList();
    }

    private static ByteBuffer log(String text) {
        ByteBuffer log = ByteBuffer.allocate(10_000);
        long offset = 0;
        for (String batch : text.split(" ", -1)) {
            MemoryRecordsBuilder builder = MemoryRecords.builder(
                    ByteBuffer.allocate(1_000), Compression.gzip().build(), TimestampType.CREATE_TIME, offset);
            for (char kind : Lists.charactersOf(batch)) {
                if (kind != '.') {
                    Header[] headers = {new RecordHeader("h", bytes(kind == 'H'))};
                    builder.appendWithOffset(
                            offset,
                            new SimpleRecord(
                                    offset + (kind == 'T' ? 1 : 0), bytes(kind == 'K'), bytes(kind == 'V'), headers));
                }
                offset++;
            }
            builder.overrideLastOffset(offset - 1);
            log.put(builder.build().buffer());
        }
        return log.flip();
    }

    private static byte[] bytes(boolean changed) {
        return (changed ? "changed" : "usual").getBytes(UTF_8);
    }
}
