package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.Scrubber;
import io.tideline.log.cleaner.Throttle;
import io.tideline.log.config.LogConfig;
import io.tideline.log.directory.DirectoryIdentity;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.log.format.LogFolder;
import io.tideline.log.inspect.FileEntries;
import io.tideline.log.inspect.LogVerifier;
import io.tideline.log.inspect.StoredLog;
import io.tideline.log.manager.LogManager;
import io.tideline.log.read.TimestampedOffset;
import io.tideline.model.TopicId;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.record.RecordHeader;
import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Partitions that Apache Kafka wrote, against what its own consumer and admin client said of them. */
class KafkaLogsTest {
    private static final Disk DISK = new LocalDisk();
    private static Path samples;
    private static JsonObject summary;

    @TempDir
    Path copy;

    @BeforeAll
    static void readSummary() throws IOException {
        samples = Prerequisites.shared("kafka-logs");
        summary = JsonParser.parseString(Files.readString(samples.resolve("expected/summary.json")))
                .getAsJsonObject()
                .getAsJsonObject("partitions");
    }

    static Stream<String> partitions() {
        return summary.keySet().stream();
    }

    @ParameterizedTest
    @MethodSource("partitions")
    void opensAndAnswersAsKafkaDid(String partition) throws IOException {
        copy(partition, true);
        assertOpensAsExpected(partition);
        assertOpensAsExpected(partition);
    }

    @ParameterizedTest
    @ValueSource(strings = {"compacted-0", "epochs-0", "time-create-0", "txn-0"})
    void needsNothingButItsBatches(String partition) throws IOException {
        copy(partition, false);
        for (String name : DISK.list(copy.resolve(partition))) {
            if (name.endsWith("index") || name.endsWith("checkpoint")) {
                Files.delete(copy.resolve(partition).resolve(name));
            }
        }
        assertOpensAsExpected(partition);
        assertOpensAsExpected(partition);
    }

    @ParameterizedTest
    @MethodSource("partitions")
    void canBeInspectedWhereItLies(String partition) throws IOException {
        Path folder = directoryOf(partition).resolve(partition);

        assertThat(dump(folder, false)).isEqualTo(expected(partition, false));
        assertThat(dump(folder, true)).isEqualTo(expected(partition, true));
        assertThat(LogVerifier.verify(DISK, folder).findings()).isEmpty();
        for (String name : DISK.list(folder)) {
            assertThat(LogVerifier.verify(DISK, folder.resolve(name)).findings())
                    .isEmpty();
        }
        assertThat(FileEntries.read(DISK, folder.resolve("partition.metadata")))
                .containsExactly(Map.of(
                        "topicId",
                        summary.getAsJsonObject(partition).get("topicId").getAsString()));
    }

    @Test
    void rebuiltTransactionIndexesAreKafkas() throws IOException {
        copy("txn-0", true);
        Map<String, ByteBuffer> kafkas = transactionIndexes(copy.resolve("txn-0"));
        for (String name : kafkas.keySet()) {
            Files.delete(copy.resolve("txn-0").resolve(name));
        }

        assertOpensAsExpected("txn-0");

        assertThat(transactionIndexes(copy.resolve("txn-0"))).isNotEmpty().isEqualTo(kafkas);
    }

    // K4
    @Test
    void markersAreKafkasByteForByte() throws IOException {
        copy("txn-0", true);
        LogManager store = TestStore.open(DISK, copy);
        List<BatchView> markers = TestStore.chunks(open(store, "txn-0", LogConfig.DEFAULT), 1).stream()
                .map(BatchView::of)
                .filter(BatchView::isControl)
                .toList();
        store.close(OptionalLong.empty());

        assertThat(markers).isNotEmpty().allSatisfy(kafkas -> {
            ByteBuffer ours = EndTxnMarker.of(kafkas)
                    .orElseThrow()
                    .toBatch(kafkas.producerId(), kafkas.producerEpoch(), kafkas.maxTimestamp());
            BatchView.of(ours).stamp(kafkas.baseOffset(), kafkas.leaderEpoch());
            assertThat(ours).isEqualTo(kafkas.bytes());
        });
    }

    // S5
    @ParameterizedTest
    @ValueSource(strings = {"txn-0", "compacted-txn-0", "compacted-0"})
    void compactionKeepsEachKeysLatestCommittedValue(String partition) throws IOException {
        copy(partition, true);
        Path folder = copy.resolve(partition);
        LogManager store = TestStore.open(DISK, copy);
        Log log = open(store, partition, TestStore.config("cleanup.policy=compact", "min.cleanable.dirty.ratio=0"));
        log.setHighWatermark(log.endOffset());
        log.flush();

        var cleaner = new LogCleaner(store::compactors, 1 << 20, Throttle.NONE);
        while (cleaner.cleanNext()) {
            assertThat(log.cleanedOffset()).isLessThanOrEqualTo(number(partition, "lastStableOffset"));
        }
        store.close(OptionalLong.empty());

        List<JsonElement> committed = dump(folder, true);
        assertThat(committed).isSubsetOf(expected(partition, true));
        assertThat(latestByKey(committed)).isEqualTo(latestByKey(expected(partition, true)));
        assertThat(dump(folder, false).size())
                .isLessThanOrEqualTo(expected(partition, false).size());
        assertThat(log.cleanedOffset()).isGreaterThan(100);
        assertThat(LogVerifier.verify(DISK, folder).findings()).isEmpty();
    }

    private void assertOpensAsExpected(String partition) throws IOException {
        JsonObject facts = summary.getAsJsonObject(partition);
        LogManager store = TestStore.open(DISK, copy);
        Log log = open(store, partition, LogConfig.DEFAULT);
        new Scrubber(store::newScrubs).scrub(Long.MAX_VALUE);

        assertThat(log.corruption()).isEmpty();
        assertThat(log.startOffset()).isEqualTo(number(partition, "logStartOffset"));
        assertThat(log.endOffset()).isEqualTo(number(partition, "highWatermark"));
        assertThat(records(log)).isEqualTo(expected(partition, false));
        log.setHighWatermark(log.endOffset());
        assertThat(log.lastStableOffset()).isEqualTo(number(partition, "lastStableOffset"));
        for (int maxBytes : new int[] {1, 1 << 20}) {
            List<JsonElement> committed = new ArrayList<>();
            TestStore.readCommitted(log, log.startOffset(), maxBytes, record -> committed.add(json(record)));
            assertThat(committed).isEqualTo(expected(partition, true));
        }
        for (JsonElement element : facts.getAsJsonArray("timestampLookups")) {
            JsonObject lookup = element.getAsJsonObject();
            assertThat(log.offsetForTime(lookup.get("target").getAsLong(), Long.MAX_VALUE))
                    .isEqualTo(Optional.of(new TimestampedOffset(
                                    lookup.get("offset").getAsLong(),
                                    lookup.get("timestamp").getAsLong(),
                                    lookup.get("leaderEpoch").getAsInt()))
                            .filter(found -> found.offset() >= 0));
        }
        assertThat(log.offsetOfMaxTimestamp(Long.MAX_VALUE)
                        .map(TimestampedOffset::offset)
                        .orElse(-1L))
                .isEqualTo(facts.getAsJsonObject("maxTimestamp").get("offset").getAsLong());
        store.close(OptionalLong.empty());
    }

    private static Map<String, ByteBuffer> transactionIndexes(Path folder) throws IOException {
        Map<String, ByteBuffer> files = new LinkedHashMap<>();
        for (String name : DISK.list(folder)) {
            if (name.endsWith(".txnindex")) {
                files.put(name, DISK.readAll(folder.resolve(name)));
            }
        }
        return files;
    }

    private static Log open(LogManager store, String partition, LogConfig config) throws IOException {
        TopicId id =
                TopicId.parse(summary.getAsJsonObject(partition).get("topicId").getAsString());
        return store.open(LogFolder.partitionNamed(partition).orElseThrow(), id, config);
    }

    private void copy(String partition, boolean withCheckpoints) throws IOException {
        Path from = directoryOf(partition);
        DirectoryIdentity.fresh(1).write(DISK, copy);
        Files.createDirectory(copy.resolve(partition));
        for (String name : DISK.list(from.resolve(partition))) {
            Files.write(
                    copy.resolve(partition).resolve(name),
                    Files.readAllBytes(from.resolve(partition).resolve(name)));
        }
        for (String name : DISK.list(from)) {
            if (withCheckpoints && name.endsWith("checkpoint")) {
                Files.write(copy.resolve(name), Files.readAllBytes(from.resolve(name)));
            }
        }
    }

    private static Path directoryOf(String partition) {
        return samples.resolve(summary.getAsJsonObject(partition).get("dir").getAsString());
    }

    private static long number(String partition, String name) {
        return summary.getAsJsonObject(partition).get(name).getAsLong();
    }

    private static List<JsonElement> expected(String partition, boolean committed) throws IOException {
        Path all = samples.resolve("expected/" + partition + ".jsonl");
        Path onlyCommitted = samples.resolve("expected/" + partition + ".committed.jsonl");
        Path file = committed && Files.exists(onlyCommitted) ? onlyCommitted : all;
        return Files.exists(file)
                ? Files.readAllLines(file).stream().map(JsonParser::parseString).toList()
                : List.of();
    }

    private static Map<JsonElement, JsonElement> latestByKey(List<JsonElement> records) {
        Map<JsonElement, JsonElement> latest = new LinkedHashMap<>();
        records.forEach(record -> latest.put(record.getAsJsonObject().get("key"), record));
        return latest;
    }

    private static List<JsonElement> dump(Path folder, boolean committed) throws IOException {
        List<JsonElement> records = new ArrayList<>();
        assertThat(StoredLog.open(DISK, folder).forEachRecord(committed, record -> records.add(json(record))))
                .isEmpty();
        return records;
    }

    private static List<JsonElement> records(Log log) throws IOException {
        List<JsonElement> records = new ArrayList<>();
        for (ByteBuffer one : TestStore.chunks(log, 1)) {
            BatchView batch = BatchView.of(one);
            for (RecordCursor record = RecordCursor.over(batch); !batch.isControl() && record.next(); ) {
                if (record.offset() >= log.startOffset()) {
                    records.add(json(record));
                }
            }
        }
        return records;
    }

    private static JsonElement json(RecordCursor record) {
        JsonObject json = pair(record.key(), record.value());
        json.addProperty("offset", record.offset());
        json.addProperty("timestamp", record.timestamp());
        var headers = new JsonArray();
        for (RecordHeader header : record.headers()) {
            headers.add(pair(header.key(), header.value()));
        }
        json.add("headers", headers);
        return JsonParser.parseString(json.toString());
    }

    private static JsonObject pair(ByteBuffer key, ByteBuffer value) {
        var json = new JsonObject();
        json.addProperty("key", base64(key));
        json.addProperty("value", base64(value));
        return json;
    }

    private static String base64(ByteBuffer field) {
        if (field == null) {
            return null;
        }
        byte[] bytes = new byte[field.remaining()];
        field.get(bytes);
        return Base64.getEncoder().encodeToString(bytes);
    }
}
