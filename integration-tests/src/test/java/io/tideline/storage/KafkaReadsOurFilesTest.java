package io.tideline.storage;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.Log;
import io.tideline.log.LogContext;
import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.Throttle;
import io.tideline.log.config.LogSettings;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.inspect.StoredLog;
import io.tideline.log.manager.LogManager;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.ProducerMemory;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.record.RecordHeader;
import io.tideline.settings.SettingSet;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Random;
import java.util.stream.Stream;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.server.storage.log.FetchIsolation;
import org.apache.kafka.server.util.KafkaScheduler;
import org.apache.kafka.storage.internals.log.LogConfig;
import org.apache.kafka.storage.internals.log.LogDirFailureChannel;
import org.apache.kafka.storage.internals.log.ProducerStateManagerConfig;
import org.apache.kafka.storage.internals.log.UnifiedLog;
import org.apache.kafka.storage.log.metrics.BrokerTopicStats;
import org.apache.kafka.tools.DumpLogSegments;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Apache Kafka's own classes, on a partition that we wrote with every codec, three epochs and tombstones. */
class KafkaReadsOurFilesTest {
    private static final TopicId TOPIC_ID = new TopicId(1, 2);
    private static final int BATCHES = 300;
    private static final int RECORDS_PER_BATCH = 3;
    private static final long PRODUCER = 5;
    private static final long START_MS = System.currentTimeMillis();

    @TempDir
    Path dir;

    @AutoClose("shutdown")
    private final KafkaScheduler scheduler = new KafkaScheduler(1);

    private long offsetAtMiddleTime;

    @BeforeEach
    void startScheduler() {
        scheduler.startup();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void dumpLogSegmentsHasNoComplaint(boolean compacted) throws Exception {
        Path partition = write(compacted);

        // The tool exits 0 whatever it finds, so its words are the verdict.
        String batches = dump(partition, ".log", "--deep-iteration");
        String indexes = dump(partition, "index", "--verify-index-only");
        String sanity = dump(partition, "index", "--index-sanity-check");
        String snapshots = dump(partition, ".snapshot");

        assertThat(batches).contains("isvalid: true").doesNotContain("isvalid: false", "invalid bytes");
        assertThat(batches.lines().filter(line -> line.startsWith("| offset:"))).hasSameSizeAs(ourRecords(partition));
        assertThat(indexes).contains("Dumping").doesNotContain("Mismatches", "mismatch", "out of order", "not found");
        assertThat(sanity).contains("passed sanity check");
        assertThat(snapshots).contains("producerId: " + PRODUCER).doesNotContain("corrupt");
    }

    @ParameterizedTest
    @CsvSource({"false,true", "false,false", "true,true", "true,false"})
    void kafkasLogOpensThePartition(boolean compacted, boolean trustingOurIndexes) throws Exception {
        Path partition = write(compacted);
        List<String> ours = ourRecords(partition);
        long end = (long) BATCHES * RECORDS_PER_BATCH;

        try (UnifiedLog kafka = openWithKafka(partition, trustingOurIndexes ? end : 0)) {
            assertThat(kafka.logEndOffset()).isEqualTo(end);
            assertThat(kafkasRecords(kafka)).isEqualTo(ours);
            assertThat(kafka.topicId().orElseThrow()).hasToString(TOPIC_ID.toString());
            assertThat(kafka.endOffsetForEpoch(1).orElseThrow().offset()).isEqualTo(end * 2 / 3);
            assertThat(kafka.activeProducersWithLastSequence()).containsEntry(PRODUCER, (int) end - 1);
            var found = kafka.fetchOffsetByTimestamp(START_MS + BATCHES / 2, Optional.empty());
            assertThat(found.timestampAndOffsetOpt().orElseThrow().offset).isEqualTo(offsetAtMiddleTime);
        }
    }

    @ParameterizedTest
    @CsvSource({"false,true", "false,false", "true,true", "true,false"})
    void kafkaFindsTheSameTransactions(boolean compacted, boolean trustingOurIndexes) throws Exception {
        LogManager store = openStore();
        Log log = openLog(store);
        writeTransactions(log);
        var cleaner = new LogCleaner(store::compactors, 1 << 20, Throttle.NONE);
        for (int pass = 0; compacted && pass < 2; pass++) {
            assertThat(cleaner.cleanNext()).isTrue();
            log.setTombstoneHorizon(log.cleanedOffset());
        }
        List<Long> ours = new ArrayList<>();
        long stable = log.lastStableOffset();
        long end = log.endOffset();
        store.close(OptionalLong.of(1));
        Path partition = dir.resolve("orders-0");
        StoredLog.open(new LocalDisk(), partition).forEachRecord(true, record -> ours.add(record.offset()));

        assertThat(dump(partition, ".log", "--deep-iteration"))
                .contains("endTxnMarker: ABORT", "endTxnMarker: COMMIT")
                .doesNotContain("isvalid: false");
        try (UnifiedLog kafka = openWithKafka(partition, trustingOurIndexes ? end : 0)) {
            kafka.updateHighWatermark(end);
            assertThat(kafka.lastStableOffset()).isEqualTo(stable).isLessThan(end);
            assertThat(kafkasCommittedOffsets(kafka)).isNotEmpty().isEqualTo(ours);
        }
    }

    @Test
    void kafkaLoadsASnapshotWithARangeOfDroppedProducersAndDiscardsTheRange() throws Exception {
        var usual = new LogContext(InstantSource.system(), Runnable::run);
        var scarce = new ProducerMemory(16 << 10, ProducerMemory.DEFAULT_RETRY_WINDOW, () -> 0);
        LogManager store = LogManager.open(
                new LocalDisk(),
                List.of(dir),
                1,
                new LogContext(usual.clock(), usual.background(), usual.pageCache(), scarce));
        Log log = openLog(store);
        for (int id = 0; id < BATCHES; id++) {
            var builder = new BatchBuilder(0).append(START_MS, new byte[1], new byte[1], List.of());
            ByteBuffer batch = builder.build(Compression.NONE, id, 0, 0);
            BatchView.of(batch).stamp(id, 0);
            log.appendAsFollower(batch);
        }
        List<Long> kept =
                log.producers().stream().map(ActiveProducer::producerId).toList();
        store.close(OptionalLong.of(1));
        Path partition = dir.resolve("orders-0");

        assertThat(dump(partition, ".snapshot"))
                .contains("producerId: " + Long.MIN_VALUE + " producerEpoch: -1")
                .doesNotContain("corrupt");
        try (UnifiedLog kafka = openWithKafka(partition, BATCHES)) {
            assertThat(kafka.logEndOffset()).isEqualTo(BATCHES);
            // Had Kafka rejected the snapshot, it would have found every producer in the log.
            assertThat(kafka.activeProducersWithLastSequence())
                    .containsOnlyKeys(kept)
                    .hasSizeBetween(1, BATCHES / 2);
        }
    }

    /** Three producers take turns, and the last transactions stay open. */
    private static void writeTransactions(Log log) throws IOException {
        var random = new Random(1);
        int[] epochs = new int[3];
        int[] sequences = new int[3];
        for (int batch = 0; batch < BATCHES; batch++) {
            int producer = batch % epochs.length;
            if (random.nextInt(3) == 0) {
                log.appendMarker(
                        new TransactionEnd(producer, (short) ++epochs[producer], 0, random.nextBoolean(), true), 0);
                sequences[producer] = 0;
            }
            var builder = new BatchBuilder(0)
                    .append(START_MS, ("key" + random.nextInt(50)).getBytes(UTF_8), new byte[20], List.of());
            log.appendAsLeader(
                    builder.buildTransactional(Compression.NONE, producer, epochs[producer], sequences[producer]++), 0);
        }
        log.setHighWatermark(log.endOffset());
    }

    /** One batch at a time, so any aborted transaction of its producer that comes with it is its own. */
    private static List<Long> kafkasCommittedOffsets(UnifiedLog kafka) throws IOException {
        List<Long> offsets = new ArrayList<>();
        for (long next = 0; next < kafka.lastStableOffset(); ) {
            var read = kafka.read(next, 1, FetchIsolation.TXN_COMMITTED, true);
            var batch = read.records.batches().iterator().next();
            boolean aborted = kafka
                    .read(batch.baseOffset(), 1, FetchIsolation.TXN_COMMITTED, true)
                    .abortedTransactions
                    .orElseThrow()
                    .stream()
                    .anyMatch(abort ->
                            abort.producerId() == batch.producerId() && abort.firstOffset() <= batch.baseOffset());
            if (!aborted && !batch.isControlBatch()) {
                batch.forEach(record -> offsets.add(record.offset()));
            }
            next = batch.nextOffset();
        }
        return offsets;
    }

    /** @param recoveryPoint 0 makes Kafka rebuild the indexes */
    private UnifiedLog openWithKafka(Path partition, long recoveryPoint) throws IOException {
        return UnifiedLog.create(
                partition.toFile(),
                new LogConfig(Map.of()),
                0,
                recoveryPoint,
                scheduler,
                new BrokerTopicStats(),
                Time.SYSTEM,
                Integer.MAX_VALUE,
                new ProducerStateManagerConfig(Integer.MAX_VALUE, false),
                Integer.MAX_VALUE,
                new LogDirFailureChannel(1),
                recoveryPoint > 0,
                Optional.empty());
    }

    private LogManager openStore() throws IOException {
        return LogManager.open(new LocalDisk(), List.of(dir), 1, new LogContext(InstantSource.system(), Runnable::run));
    }

    private static Log openLog(LogManager store) throws IOException {
        var config = LogSettings.resolve(
                new SettingSet("broker", LogSettings.BROKER).parse(Map.of()),
                new SettingSet("topic", LogSettings.TOPIC)
                        .parse(Map.of(
                                "cleanup.policy",
                                "compact",
                                "segment.bytes",
                                "8000",
                                "index.interval.bytes",
                                "400",
                                "delete.retention.ms",
                                "0")));
        return store.open(new PartitionName("orders", 0), TOPIC_ID, config);
    }

    private Path write(boolean compacted) throws IOException {
        LogManager store = openStore();
        Log log = openLog(store);
        List<Compression> codecs = List.of(Compression.values());
        var random = new Random(1);
        for (int batch = 0; batch < BATCHES; batch++) {
            var builder = new BatchBuilder(0);
            for (int i = 0; i < RECORDS_PER_BATCH; i++) {
                builder.append(
                        START_MS + batch + random.nextInt(20),
                        ("key" + random.nextInt(250)).getBytes(UTF_8),
                        random.nextInt(10) == 0 ? null : ("value" + batch).getBytes(UTF_8),
                        List.of(RecordHeader.of("h", null)));
            }
            Compression codec = codecs.get(batch % codecs.size());
            log.appendAsLeader(builder.build(codec, PRODUCER, 0, batch * RECORDS_PER_BATCH), batch * 3 / BATCHES);
        }
        log.setHighWatermark(log.endOffset());
        assertThat(compacted && new LogCleaner(store::compactors, 1 << 20, Throttle.NONE).cleanNext())
                .isEqualTo(compacted);
        offsetAtMiddleTime = log.offsetForTime(START_MS + BATCHES / 2, Long.MAX_VALUE)
                .orElseThrow()
                .offset();
        store.close(OptionalLong.of(1));
        return dir.resolve("orders-0");
    }

    private static List<String> ourRecords(Path partition) throws IOException {
        List<String> records = new ArrayList<>();
        StoredLog.open(new LocalDisk(), partition)
                .forEachRecord(false, it -> records.add(describe(it.offset(), it.timestamp(), it.key(), it.value())));
        return records;
    }

    private static List<String> kafkasRecords(UnifiedLog kafka) throws IOException {
        List<String> records = new ArrayList<>();
        for (long next = 0; next < kafka.logEndOffset(); ) {
            var batch = kafka.read(next, 1, FetchIsolation.LOG_END, true)
                    .records
                    .batches()
                    .iterator()
                    .next();
            batch.ensureValid();
            batch.forEach(it -> records.add(describe(it.offset(), it.timestamp(), it.key(), it.value())));
            next = batch.nextOffset();
        }
        return records;
    }

    private static String describe(long offset, long timestamp, ByteBuffer key, ByteBuffer value) {
        return offset + " " + timestamp + " " + UTF_8.decode(key) + " " + (value == null ? null : UTF_8.decode(value));
    }

    private static String dump(Path partition, String suffix, String... flags) throws Exception {
        List<String> arguments = new ArrayList<>(List.of(flags));
        try (Stream<Path> files = Files.list(partition)) {
            arguments.add("--files");
            arguments.add(files.map(Path::toString)
                    .filter(name -> name.endsWith(suffix))
                    .sorted()
                    .collect(joining(",")));
        }
        var output = new ByteArrayOutputStream();
        PrintStream out = System.out;
        PrintStream err = System.err;
        try (var capture = new PrintStream(output, true, UTF_8)) {
            System.setOut(capture);
            System.setErr(capture);
            DumpLogSegments.main(arguments.toArray(String[]::new));
        } finally {
            System.setOut(out);
            System.setErr(err);
        }
        return output.toString(UTF_8);
    }
}
