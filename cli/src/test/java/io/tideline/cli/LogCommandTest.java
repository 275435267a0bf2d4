package io.tideline.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import com.google.protobuf.ByteString;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.testing.Prerequisites;
import io.tideline.testing.TestBatches;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LogCommandTest {
    private static final int BATCH_BYTES = 69;

    @TempDir
    Path directory;

    @Test
    void dumpGivesWhatKafkasConsumerGotFromKafkasFiles() throws IOException {
        Path logs = Prerequisites.shared("kafka-logs");
        List<Path> partitions;
        try (Stream<Path> files = Files.list(logs.resolve("clean"))) {
            partitions = files.filter(Files::isDirectory).toList();
        }
        assertThat(partitions).isNotEmpty();
        for (Path partition : partitions) {
            Path all = logs.resolve("expected/" + partition.getFileName() + ".jsonl");
            Path committed = logs.resolve("expected/" + partition.getFileName() + ".committed.jsonl");

            assertPrints(all, Run.of("log", "dump", partition, "--format", "json", "--base64", "--uncommitted"));
            if (Files.exists(committed)) {
                assertPrints(
                        committed, Run.of("log", "dump", partition, "--format", "json", "--base64", "--committed"));
            }
        }
        assertThat(Run.of("log", "verify", logs.resolve("clean")).out()).startsWith("No damage");
    }

    @Test
    void decodeReadsEveryRecordThatKafkasCoordinatorsWrote() {
        Path logs = Prerequisites.shared("kafka-logs").resolve("clean");

        assertThat(Run.of("log", "dump", logs.resolve("__consumer_offsets-0"), "--decode")
                        .out())
                .contains(
                        "type=offset group=manual-é topic=plain partition=0 committed=7 metadata=note ✓",
                        "type=classic-group group=billing",
                        "assigned=[plain-0, plain-1]",
                        "type=group-epoch group=next-gen",
                        "type=member group=next-gen",
                        "type=target-epoch group=next-gen",
                        "type=target group=next-gen",
                        "type=assignment group=next-gen",
                        "deleted=true")
                .doesNotContain("error=", "type=unknown");
        assertThat(Run.of("log", "dump", logs.resolve("__transaction_state-0"), "--decode", "--format", "json")
                        .out())
                .contains("\"state\":\"committed\"", "\"state\":\"aborted\"")
                .doesNotContain("\"error\"");
    }

    @Test
    void decodeGoesOnPastWhatItCannotReadAndRefusesOtherTopics() throws IOException {
        for (String partition : List.of("__consumer_offsets-3", "orders-0")) {
            Files.write(
                    Files.createDirectory(directory.resolve(partition)).resolve("00000000000000000000.log"),
                    batches("a", "b"));
        }

        assertThat(Run.of("log", "dump", directory.resolve("__consumer_offsets-3"), "--decode")
                        .out()
                        .lines())
                .hasSize(2)
                .allMatch(line -> line.endsWith("error=it has no key"));
        assertThat(Run.of("log", "dump", directory.resolve("orders-0"), "--decode")
                        .exitCode())
                .isEqualTo(2);
    }

    @Test
    void aSegmentShowsItsRecordsOrItsBatches() throws IOException {
        Path segment = Files.write(directory.resolve("00000000000000000000.log"), batches("a", "b"));

        assertThat(Run.of("log", "dump", segment)).isEqualTo(new Run(0, "a\nb\n", ""));
        assertThat(Run.of("log", "dump", segment, "--format", "json").out())
                .startsWith("{\"topic\":null,\"partition\":null,\"offset\":0,");
        assertThat(Run.of("log", "dump", segment, "--batches").out())
                .contains("position=69 bytes=69 baseOffset=1 lastOffset=1");
    }

    @Test
    void damageIsLocatedAndWhatPrecedesItIsStillPrinted() throws IOException {
        byte[] bytes = batches("a", "b", "c");
        bytes[2 * BATCH_BYTES - 2] ^= 1;
        Path partition = Files.createDirectory(directory.resolve("orders-0"));
        Path segment = Files.write(partition.resolve("00000000000000000000.log"), bytes);
        String where = segment + " is damaged at position 69, offset 1";

        Run dump = Run.of("log", "dump", partition);
        assertThat(dump.exitCode()).isEqualTo(1);
        assertThat(dump.out()).isEqualTo("a\n");
        assertThat(dump.err()).contains(where);

        Run verify = Run.of("log", "verify", partition);
        assertThat(verify.exitCode()).isEqualTo(1);
        assertThat(verify.out()).contains(where);
        assertThat(Run.of("log", "verify", partition, "--format", "json").out())
                .contains("\"position\":69,\"offset\":1,\"kind\":\"data\"");
        assertThat(segment).hasBinaryContent(bytes);
        assertThat(partition.toFile().list()).hasSize(1);
    }

    @Test
    void dumpLeavesOutAbortedAndOpenTransactionsAndNothingElse() throws IOException {
        Path partition = Files.createDirectory(directory.resolve("orders-0"));
        Path first = writeSegment(
                partition,
                0,
                TestBatches.transactional(1, 0, 0, "aborted"),
                TestBatches.transactional(2, 0, 0, "open"),
                TestBatches.transactional(3, 0, 0, "committed"));
        writeSegment(
                partition,
                3,
                new EndTxnMarker(false, 0).toBatch(1, (short) 0, 1_000),
                new EndTxnMarker(true, 0).toBatch(3, (short) 0, 1_000),
                TestBatches.transactional(3, 0, 1, "open too"),
                TestBatches.of("plain"));

        Run dump = Run.of("log", "dump", partition);

        assertThat(dump.out()).isEqualTo("committed\nplain\n");
        assertThat(dump.err()).contains("Left out 2 records");
        assertThat(Run.of("log", "dump", first).out()).isEqualTo("committed\n");
        assertThat(Run.of("log", "dump", partition, "--uncommitted"))
                .isEqualTo(new Run(0, "aborted\nopen\ncommitted\nopen too\nplain\n", ""));
    }

    @Test
    void anIndexShowsItsEntries() throws IOException {
        Path index = Files.write(directory.resolve("00000000000000000100.index"), new byte[] {0, 0, 0, 5, 0, 0, 16, 0});

        assertThat(Run.of("log", "dump", index).out()).isEqualTo("offset=105 position=4096\n");
        assertThat(Run.of("log", "dump", index, "--format", "json").out())
                .isEqualTo("{\"offset\":105,\"position\":4096}\n");
    }

    private static void assertPrints(Path expected, Run run) throws IOException {
        assertThat(run.exitCode()).as(run.err()).isZero();
        assertThat(run.out().lines().map(LogCommandTest::withoutPlace).toList())
                .as("%s", expected)
                .isEqualTo(Files.readAllLines(expected).stream()
                        .map(LogCommandTest::withoutPlace)
                        .toList());
    }

    private static JsonObject withoutPlace(String line) {
        JsonObject record = JsonParser.parseString(line).getAsJsonObject();
        record.remove("topic");
        record.remove("partition");
        return record;
    }

    /** Each batch must hold one record. */
    private static Path writeSegment(Path partition, long baseOffset, ByteBuffer... batches) throws IOException {
        Path segment = partition.resolve("%020d.log".formatted(baseOffset));
        try (var out = Files.newOutputStream(segment)) {
            for (int i = 0; i < batches.length; i++) {
                BatchView.of(batches[i]).stamp(baseOffset + i, 0);
                ByteString.copyFrom(batches[i]).writeTo(out);
            }
        }
        return segment;
    }

    private static byte[] batches(String... values) throws IOException {
        var bytes = new ByteArrayOutputStream();
        for (int offset = 0; offset < values.length; offset++) {
            ByteBuffer batch = new BatchBuilder(BATCH_BYTES)
                    .append(1_000, null, values[offset].getBytes(UTF_8), List.of())
                    .build(Compression.NONE);
            BatchView.of(batch).stamp(offset, 0);
            ByteString.copyFrom(batch).writeTo(bytes);
        }
        return bytes.toByteArray();
    }
}
