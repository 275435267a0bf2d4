package io.tideline.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.Scrubber;
import io.tideline.log.cleaner.Throttle;
import io.tideline.log.config.LogConfig;
import io.tideline.log.config.LogSettings;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.format.AbortEntry;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.inspect.LogFinding;
import io.tideline.log.inspect.LogVerifier;
import io.tideline.log.manager.LogManager;
import io.tideline.log.producer.ProducerMemory;
import io.tideline.log.read.LogSlice;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.record.RecordCursor;
import io.tideline.settings.SettingSet;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.PriorityQueue;
import java.util.Queue;
import java.util.Random;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/** A broker's storage with one partition on a simulated disk. The test drives the clock and the background. */
final class TestStore {
    static final Path DIR = Path.of("/data");
    static final PartitionName ORDERS = new PartitionName("orders", 0);
    static final TopicId TOPIC_ID = new TopicId(1, 2);
    static final long BROKER_EPOCH = 7;

    final SimDisk disk = new SimDisk();
    final Queue<Runnable> background = new ArrayDeque<>();
    final LogFolder folder = new LogFolder(disk, DIR.resolve(ORDERS.toString()));
    long nowMs = TestBatches.TIMESTAMP;
    final LogContext context = new LogContext(() -> Instant.ofEpochMilli(nowMs), background::add);
    long uptimeMs;
    private long producerBudget;
    LogConfig config;
    LogManager store;
    Log log;

    /** @param settings a topic's, each as {@code name=value} */
    static TestStore with(String... settings) throws IOException {
        return withProducerBudget(64 << 20, settings);
    }

    static TestStore withProducerBudget(long bytes, String... settings) throws IOException {
        var test = new TestStore();
        test.producerBudget = bytes;
        test.config = config(settings);
        test.start();
        return test;
    }

    static LogConfig config(String... settings) {
        Map<String, String> given = Arrays.stream(settings)
                .map(setting -> setting.split("=", 2))
                .collect(Collectors.toMap(parts -> parts[0], parts -> parts[1]));
        return LogSettings.resolve(
                new SettingSet("broker", LogSettings.BROKER).parse(Map.of()),
                new SettingSet("topic", LogSettings.TOPIC).parse(given));
    }

    /** A null value makes a tombstone. */
    static ByteBuffer keyed(long timestamp, String key, String value) {
        return new BatchBuilder(0)
                .append(timestamp, key.getBytes(UTF_8), value == null ? null : value.getBytes(UTF_8), List.of())
                .build(Compression.NONE);
    }

    static ByteBuffer bytes(Log log, long offset, int maxBytes) throws IOException {
        try (LogSlice slice = log.read(offset, Long.MAX_VALUE, maxBytes)) {
            return contents(slice);
        }
    }

    /** Every batch from the one that holds the start on, one buffer for each read. */
    static List<ByteBuffer> chunks(Log log, int maxBytes) throws IOException {
        List<ByteBuffer> chunks = new ArrayList<>();
        for (long offset = log.startOffset(); ; ) {
            try (LogSlice slice = log.read(offset, Long.MAX_VALUE, maxBytes)) {
                if (slice.sizeInBytes() == 0) {
                    return chunks;
                }
                chunks.add(contents(slice));
                offset = slice.endOffset();
            }
        }
    }

    static List<String> values(Log log) throws IOException {
        return chunks(log, 1 << 20).stream()
                .flatMap(chunk -> TestBatches.values(chunk).stream())
                .toList();
    }

    /** Reads as Kafka's consumer does, which takes a producer's batches for aborted until it meets the marker. */
    static void readCommitted(Log log, long from, int maxBytes, Consumer<RecordCursor> visitor) throws IOException {
        var batch = new BatchView();
        for (long offset = from; ; ) {
            try (LogSlice slice = log.readCommitted(offset, Long.MAX_VALUE, maxBytes)) {
                if (slice.sizeInBytes() == 0) {
                    return;
                }
                ByteBuffer bytes = contents(slice);
                Queue<AbortEntry> ahead = new PriorityQueue<>(Comparator.comparingLong(AbortEntry::firstOffset));
                ahead.addAll(slice.aborted());
                Set<Long> aborting = new HashSet<>();
                for (int at = 0; at < bytes.limit(); at += batch.sizeInBytes()) {
                    batch.wrap(bytes, at);
                    while (!ahead.isEmpty() && ahead.element().firstOffset() < batch.endOffset()) {
                        aborting.add(ahead.remove().producerId());
                    }
                    if (EndTxnMarker.of(batch)
                            .filter(marker -> !marker.commit())
                            .isPresent()) {
                        aborting.remove(batch.producerId());
                    }
                    boolean skipped =
                            batch.isControl() || (batch.isTransactional() && aborting.contains(batch.producerId()));
                    for (RecordCursor record = RecordCursor.over(batch); !skipped && record.next(); ) {
                        if (record.offset() >= offset) {
                            visitor.accept(record);
                        }
                    }
                }
                offset = slice.endOffset();
            }
        }
    }

    /** Opens the storage of broker 1, on the real clock and with its background work done at once. */
    static LogManager open(Disk disk, Path... directories) throws IOException {
        return LogManager.open(disk, List.of(directories), 1, new LogContext(InstantSource.system(), Runnable::run));
    }

    /** Whether the work ran to its end before the disk's crash. */
    static boolean survives(Disk.Work work) throws IOException {
        try {
            work.run();
            return true;
        } catch (SimDisk.Crash crash) {
            return false;
        }
    }

    List<LogFinding> findings() throws IOException {
        return LogVerifier.verify(disk, folder.path()).findings();
    }

    void start() throws IOException {
        background.clear();
        var producers = new ProducerMemory(producerBudget, ProducerMemory.DEFAULT_RETRY_WINDOW, () -> uptimeMs);
        store = LogManager.open(
                disk.process(),
                List.of(DIR),
                1,
                new LogContext(context.clock(), context.background(), context.pageCache(), producers));
        log = store.open(ORDERS, TOPIC_ID, config);
    }

    void stop() throws IOException {
        store.close(OptionalLong.of(BROKER_EPOCH));
    }

    void restart() throws IOException {
        stop();
        start();
    }

    void killAndRestart() throws IOException {
        disk.kill();
        start();
    }

    void losePowerAndRestart(long seed) throws IOException {
        disk.losePower(new Random(seed * 0x9E3779B97F4A7C15L));
        start();
    }

    void runBackground() {
        while (!background.isEmpty()) {
            background.remove().run();
        }
    }

    /** Each value in a batch of its own. */
    void append(int leaderEpoch, String... values) throws IOException {
        for (String value : values) {
            log.appendAsLeader(TestBatches.of(value), leaderEpoch);
        }
    }

    /** Batches of 170 bytes, six to a 1 KiB segment. Returns their values. */
    List<String> fill(int leaderEpoch, int count) throws IOException {
        List<String> values = new ArrayList<>();
        for (int i = 0; i < count; i++) {
            values.add("%d@%098d".formatted(leaderEpoch, log.endOffset()));
            append(leaderEpoch, values.get(i));
        }
        return values;
    }

    /** Runs one pass of the cleaner, and returns whether it found work. */
    boolean clean() {
        return new LogCleaner(store::compactors, 1 << 20, Throttle.NONE).cleanNext();
    }

    void scrub() {
        new Scrubber(store::newScrubs).scrub(Long.MAX_VALUE);
    }

    /** Loses power at that write of the work, or after it, and restarts. Returns whether the work was finished. */
    boolean losePowerAtWrite(int write, Disk.Work work) throws IOException {
        disk.crashAtWrite(write);
        boolean finished = survives(work);
        losePowerAndRestart(write);
        return finished;
    }

    void commit() {
        log.setHighWatermark(log.endOffset());
        runBackground();
    }

    void copyFrom(Log leader) throws IOException {
        for (ByteBuffer next = bytes(leader, log.endOffset(), 1 << 20);
                next.hasRemaining();
                next = bytes(leader, log.endOffset(), 1 << 20)) {
            log.appendAsFollower(next);
        }
    }

    List<String> values() throws IOException {
        return values(log);
    }

    List<String> committedValues() throws IOException {
        List<String> values = new ArrayList<>();
        readCommitted(log, log.startOffset(), 1, record -> values.add(new String(record.valueBytes(), UTF_8)));
        return values;
    }

    List<Long> segments() throws IOException {
        return List.copyOf(folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE));
    }

    List<String> files() throws IOException {
        return disk.list(folder.path());
    }

    Path segment(long baseOffset) {
        return folder.file(FileKind.LOG, baseOffset);
    }

    void shrink(Path file, long size) throws IOException {
        try (var open = disk.open(file, Disk.Mode.WRITE)) {
            open.truncate(size);
            open.sync();
        }
    }

    private static ByteBuffer contents(LogSlice slice) throws IOException {
        ByteBuffer bytes = ByteBuffer.allocate(slice.sizeInBytes());
        slice.readInto(bytes);
        return bytes.flip();
    }
}
