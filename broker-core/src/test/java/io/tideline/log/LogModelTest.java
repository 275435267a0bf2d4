package io.tideline.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.Throttle;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.log.inspect.LogVerifier;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.read.TimestampedOffset;
import io.tideline.log.state.EpochOffset;
import io.tideline.log.write.AppendInfo;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.record.RecordCursor;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/**
 * Random histories of a log, with the process or the power failing at any write, against a list of what was appended.
 * {@code -Dseeds=N} runs more of them and {@code -Dseed=N} replays one.
 */
class LogModelTest {
    private static final int STEPS = 120;
    private static final long PRODUCER = 9;
    private static final int TRANSACTIONAL_PRODUCERS = 3;

    private record Rec(long offset, long timestamp, int epoch, String key, String value) {}

    private record Sent(long producerId, long baseOffset, long endOffset, int epoch, int sequence, ByteBuffer bytes) {}

    @Test
    void whatWasFlushedSurvivesAndNothingIsInvented() {
        long first = Long.getLong("seed", 0);
        long count = Long.getLong("seeds", Long.getLong("seed") == null ? 150 : 1);
        for (long seed = first; seed < first + count; seed++) {
            var history = new History(seed);
            try {
                history.run();
            } catch (IOException | RuntimeException | AssertionError e) {
                throw new AssertionError("Seed " + seed + " after " + history.steps, e);
            }
        }
    }

    private static final class History {
        final List<String> steps = new ArrayList<>();
        private final SplittableRandom random;
        private final NavigableMap<Long, Rec> records = new TreeMap<>();
        private final NavigableMap<Long, Sent> batches = new TreeMap<>();
        private TestStore test;
        private boolean compacted;
        private boolean transactional;
        private int epoch;
        private int values;
        /** No crash may leave the log ending below these: one for a kill, one for a power loss. */
        private long written;

        private long durable;
        private long minStart;
        private long maxStart;
        /** Only records below it can have superseded others. */
        private long everCommitted;

        History(long seed) {
            this.random = new SplittableRandom(seed);
        }

        void run() throws IOException {
            compacted = random.nextBoolean();
            transactional = random.nextInt(3) > 0;
            test = TestStore.with(
                    "segment.bytes=1024",
                    "index.interval.bytes=150",
                    "retention.bytes=" + (random.nextBoolean() ? 4000 : -1),
                    "retention.ms=-1",
                    "file.delete.delay.ms=50",
                    "delete.retention.ms=50",
                    "min.cleanable.dirty.ratio=0.1",
                    "cleanup.policy=" + (compacted ? "compact,delete" : "delete"));
            for (int step = 0; step < STEPS; step++) {
                test.nowMs += random.nextInt(10);
                boolean doomed = random.nextInt(5) == 0;
                test.disk.crashAtWrite(doomed ? 1 + random.nextInt(1 << random.nextInt(7)) : Long.MAX_VALUE);
                try {
                    act();
                    test.disk.crashAtWrite(Long.MAX_VALUE);
                    written = test.log.endOffset();
                    durable = test.log.flushedOffset();
                } catch (SimDisk.Crash crash) {
                    crashAndRecover();
                }
                check();
            }
            test.stop();
            assertThat(LogVerifier.verify(test.disk, test.folder.path()).findings())
                    .isEmpty();
        }

        private void act() throws IOException {
            Log log = test.log;
            switch (random.nextInt(16)) {
                case 0 -> step("flush", log::flush);
                case 1 -> step("checkpoint", test.store::checkpoint);
                case 2, 3 -> step("background", test::runBackground);
                case 4, 5 -> step("commit", this::commit);
                case 6 -> truncate();
                case 7 ->
                    trim(
                            random.nextInt(4) > 0
                                    ? log.retentionStartOffset()
                                    : between(log.startOffset(), log.highWatermark()));
                case 8, 9 ->
                    step("clean", () -> new LogCleaner(test.store::compactors, 200, Throttle.NONE).cleanNext());
                case 10 -> rareEvent();
                default -> {
                    for (int count = 1 + random.nextInt(8); count > 0; count--) {
                        long producer = transactional && random.nextInt(4) > 0
                                ? random.nextInt(TRANSACTIONAL_PRODUCERS)
                                : PRODUCER;
                        if (producer != PRODUCER && random.nextInt(5) < 2) {
                            endTransaction(producer);
                        } else {
                            append(producer);
                        }
                    }
                }
            }
        }

        private void rareEvent() throws IOException {
            switch (random.nextInt(8)) {
                case 0 -> restartAt(Math.max(0, test.log.endOffset() + random.nextInt(-30, 30)));
                case 1 -> step("restart", test::restart);
                case 2 -> step("restart with a bad transaction index", this::restartWithBadTransactionIndex);
                case 3 -> step("scrub", test::scrub);
                case 4 -> {
                    step("flush start", test.log::flushStartOffset);
                    minStart = test.log.startOffset();
                }
                default -> crashAndRecover();
            }
        }

        private void restartWithBadTransactionIndex() throws IOException {
            test.stop();
            for (String name : test.files()) {
                if (name.contains("txnindex") && random.nextInt(3) == 0) {
                    Path file = test.folder.path().resolve(name);
                    if (random.nextBoolean()) {
                        test.disk.delete(file);
                    } else {
                        test.disk.replace(file, ByteBuffer.allocate(random.nextInt(3) * 17));
                    }
                }
            }
            test.start();
        }

        private void commit() {
            test.log.setHighWatermark(between(test.log.highWatermark(), test.log.endOffset()));
            test.log.setTombstoneHorizon(test.log.cleanedOffset());
            everCommitted = Math.max(everCommitted, test.log.highWatermark());
        }

        private void endTransaction(long producer) throws IOException {
            long offset = test.log.endOffset();
            short bumped = (short)
                    (test.log.producer(producer).map(ActiveProducer::epoch).orElse((short) 0) + 1);
            var end = new TransactionEnd(producer, bumped, 0, random.nextBoolean(), true);
            ByteBuffer bytes = new EndTxnMarker(end.commit(), 0).toBatch(producer, bumped, test.nowMs);
            RecordCursor marker = RecordCursor.over(BatchView.of(bytes));
            marker.next();
            records.put(
                    offset,
                    new Rec(
                            offset,
                            test.nowMs,
                            epoch,
                            new String(marker.keyBytes(), UTF_8),
                            new String(marker.valueBytes(), UTF_8)));
            batches.put(offset, new Sent(producer, offset, offset + 1, epoch, -1, bytes));
            step(
                    end + " at " + offset,
                    () -> assertThat(test.log.appendMarker(end, epoch)).isPresent());
        }

        private void append(long producer) throws IOException {
            epoch += random.nextInt(20) == 0 ? 1 : 0;
            long base = test.log.endOffset();
            var builder = new BatchBuilder(0);
            for (int count = 1 + random.nextInt(3); builder.recordCount() < count; ) {
                var record = new Rec(
                        base + builder.recordCount(),
                        test.nowMs + random.nextInt(-40, 40),
                        epoch,
                        "k" + random.nextInt(12),
                        random.nextInt(6) == 0 ? null : values++ + "x".repeat(random.nextInt(40)));
                builder.append(
                        record.timestamp,
                        record.key.getBytes(UTF_8),
                        record.value == null ? null : record.value.getBytes(UTF_8),
                        List.of());
                records.put(record.offset, record);
            }
            // A new producer epoch for each leader epoch, so that sequence 0 is right whatever has been forgotten.
            Sent last = lastIdempotent();
            int sequence =
                    last == null || last.epoch != epoch ? 0 : last.sequence + (int) (last.endOffset - last.baseOffset);
            Compression codec = random.nextInt(8) == 0 ? Compression.SNAPPY : Compression.NONE;
            Optional<ActiveProducer> known = test.log.producer(producer);
            ByteBuffer bytes = producer == PRODUCER
                    ? builder.build(codec, PRODUCER, epoch, sequence)
                    : builder.buildTransactional(
                            codec,
                            producer,
                            known.map(ActiveProducer::epoch).orElse((short) 0),
                            known.map(state -> state.lastSequence().orElse(-1) + 1)
                                    .orElse(0));
            batches.put(base, new Sent(producer, base, base + builder.recordCount(), epoch, sequence, bytes));
            step(
                    "append " + base + " by " + producer,
                    () -> assertThat(test.log.appendAsLeader(bytes, epoch).duplicate())
                            .isFalse());
        }

        private void truncate() throws IOException {
            // Below what the cleaner has seen, a truncation is a loss that the model could not predict.
            long floor = compacted ? Math.min(batchEndAtOrAbove(everCommitted), test.log.endOffset()) : 0;
            long offset = between(Math.max(floor, test.log.startOffset()), test.log.endOffset());
            Map.Entry<Long, Sent> holder = batches.floorEntry(offset);
            long boundary = holder != null && offset < holder.getValue().endOffset ? holder.getKey() : offset;
            if (boundary < test.log.startOffset()) {
                return;
            }
            written = Math.min(written, boundary);
            durable = Math.min(durable, boundary);
            step("truncate " + offset, () -> test.log.truncateTo(offset));
            assertThat(test.log.endOffset()).isEqualTo(boundary);
            forgetFrom(boundary);
        }

        private void trim(long offset) throws IOException {
            maxStart = Math.max(maxStart, offset);
            step("trim " + offset, () -> test.log.advanceStartOffset(offset));
        }

        private void restartAt(long offset) throws IOException {
            written = 0;
            durable = 0;
            minStart = 0;
            maxStart = Math.max(maxStart, offset);
            try {
                step("restart at " + offset, () -> test.log.restartAt(offset));
            } catch (SimDisk.Crash crash) {
                recover();
                // What is left is a part of the old log, which may lack what superseded its records. It has no hole.
                assertThat(stored()).allMatch(record -> record.equals(records.get(record.offset)));
                assertThat(compacted || stored().size() == test.log.endOffset() - test.log.startOffset())
                        .isTrue();
                test.log.restartAt(offset);
            }
            forgetFrom(0);
            minStart = offset;
            maxStart = offset;
            everCommitted = offset;
        }

        private void crashAndRecover() throws IOException {
            recover();
            forgetFrom(test.log.endOffset());
            written = test.log.endOffset();
            durable = test.log.flushedOffset();
            maxStart = test.log.startOffset();
        }

        private void recover() throws IOException {
            boolean powerWasLost = false;
            while (true) {
                if (random.nextBoolean()) {
                    steps.add("POWER LOSS");
                    powerWasLost = true;
                    test.disk.losePower(random);
                } else {
                    steps.add("KILL");
                    test.disk.kill();
                }
                try {
                    test.disk.crashAtWrite(random.nextInt(4) == 0 ? 1 + random.nextInt(20) : Long.MAX_VALUE);
                    test.start();
                    test.disk.crashAtWrite(Long.MAX_VALUE);
                    break;
                } catch (SimDisk.Crash duringRecovery) {
                    steps.add("crash in recovery");
                }
            }
            assertThat(test.log.corruption()).isEmpty();
            assertThat(test.log.endOffset()).isGreaterThanOrEqualTo(powerWasLost ? durable : written);
            assertThat(test.log.startOffset()).isBetween(minStart, maxStart);
        }

        private void forgetFrom(long offset) {
            records.tailMap(offset).clear();
            batches.tailMap(offset).clear();
            epoch++;
        }

        private void check() throws IOException {
            Log log = test.log;
            assertThat(log.corruption()).isEmpty();
            assertThat(log.highWatermark()).isBetween(log.startOffset(), log.endOffset());
            List<Rec> stored = stored();
            List<Rec> appended = List.copyOf(records.tailMap(log.startOffset()).values());
            if (compacted) {
                assertThat(stored).allMatch(record -> record.equals(records.get(record.offset)));
                assertThat(stored).isSortedAccordingTo(Comparator.comparingLong(Rec::offset));
                for (long bound : new long[] {everCommitted, Long.MAX_VALUE}) {
                    assertThat(table(committed(stored), bound)).isEqualTo(table(committed(appended), bound));
                }
            } else {
                assertThat(stored).isEqualTo(appended);
            }
            checkTimeLookups(stored);
            checkEpochs(appended);
            checkRetry();
            checkLastStableOffset();
            checkCommittedRead(stored);
        }

        private void checkLastStableOffset() {
            Log log = test.log;
            long firstUnstable = log.highWatermark();
            long firstOpen = log.highWatermark();
            for (Sent batch : batches.values()) {
                if (batch.producerId != PRODUCER && !isMarker(batch)) {
                    long markerOffset = markerFor(batch).map(Sent::baseOffset).orElse(Long.MAX_VALUE);
                    firstUnstable = Math.min(
                            firstUnstable, markerOffset >= log.highWatermark() ? batch.baseOffset : Long.MAX_VALUE);
                    firstOpen = Math.min(firstOpen, markerOffset == Long.MAX_VALUE ? batch.baseOffset : Long.MAX_VALUE);
                }
            }
            // A crash can take the watermark back below transactions that the cleaner has removed.
            long atMost = compacted && log.highWatermark() < everCommitted ? firstOpen : firstUnstable;
            assertThat(log.lastStableOffset())
                    .isBetween(Math.max(log.startOffset(), firstUnstable), Math.max(log.startOffset(), atMost));
        }

        private void checkCommittedRead(List<Rec> stored) throws IOException {
            long stable = test.log.lastStableOffset();
            long from = between(test.log.startOffset(), stable);
            List<Long> read = new ArrayList<>();
            TestStore.readCommitted(test.log, from, random.nextInt(1200), record -> read.add(record.offset()));
            assertThat(read)
                    .isEqualTo(committed(stored).stream()
                            .filter(record -> record.offset >= from && batchOf(record).endOffset <= stable)
                            .map(Rec::offset)
                            .toList());
        }

        private List<Rec> committed(List<Rec> all) {
            return all.stream()
                    .filter(record -> {
                        Sent batch = batchOf(record);
                        return batch.producerId == PRODUCER
                                || (!isMarker(batch)
                                        && markerFor(batch)
                                                .flatMap(marker -> EndTxnMarker.of(BatchView.of(marker.bytes)))
                                                .filter(EndTxnMarker::commit)
                                                .isPresent());
                    })
                    .toList();
        }

        private Optional<Sent> markerFor(Sent batch) {
            for (Sent later : batches.tailMap(batch.baseOffset, false).values()) {
                if (later.producerId == batch.producerId && isMarker(later)) {
                    return Optional.of(later);
                }
            }
            return Optional.empty();
        }

        private static boolean isMarker(Sent batch) {
            return batch.sequence < 0;
        }

        private Sent batchOf(Rec record) {
            return batches.floorEntry(record.offset).getValue();
        }

        private Sent lastIdempotent() {
            return batches.descendingMap().values().stream()
                    .filter(batch -> batch.producerId == PRODUCER)
                    .findFirst()
                    .orElse(null);
        }

        private void checkTimeLookups(List<Rec> stored) throws IOException {
            long bound = between(test.log.startOffset(), test.log.endOffset());
            long time = test.nowMs + 40 - random.nextInt(400);
            List<TimestampedOffset> visible = stored.stream()
                    .filter(record -> record.offset < bound)
                    .map(record -> new TimestampedOffset(record.offset, record.timestamp, record.epoch))
                    .toList();
            assertThat(test.log.offsetForTime(time, bound))
                    .isEqualTo(visible.stream()
                            .filter(record -> record.timestampMs() >= time)
                            .findFirst());
            assertThat(test.log.offsetOfMaxTimestamp(bound))
                    .isEqualTo(visible.stream().reduce((a, b) -> b.timestampMs() > a.timestampMs() ? b : a));
        }

        private void checkEpochs(List<Rec> appended) {
            for (int i = 0; i < appended.size(); i++) {
                Rec record = appended.get(i);
                if (i + 1 == appended.size() || appended.get(i + 1).epoch != record.epoch) {
                    assertThat(test.log.endOfEpoch(record.epoch))
                            .isEqualTo(Optional.of(new EpochOffset(record.epoch, record.offset + 1)));
                }
            }
        }

        private void checkRetry() throws IOException {
            Sent last = lastIdempotent();
            if (last != null && last.baseOffset >= test.log.startOffset()) {
                AppendInfo again = test.log.appendAsLeader(last.bytes, epoch);
                assertThat(again.duplicate()).isTrue();
                assertThat(again.baseOffset()).isEqualTo(last.baseOffset);
            }
        }

        private List<Rec> stored() throws IOException {
            List<Rec> stored = new ArrayList<>();
            var batch = new BatchView();
            for (ByteBuffer chunk : TestStore.chunks(test.log, random.nextInt(1200))) {
                for (int at = 0; at < chunk.limit(); at += batch.sizeInBytes()) {
                    for (RecordCursor record = RecordCursor.over(batch.wrap(chunk, at)); record.next(); ) {
                        String value = record.hasValue() ? new String(record.valueBytes(), UTF_8) : null;
                        String key = new String(record.keyBytes(), UTF_8);
                        stored.add(new Rec(record.offset(), record.timestamp(), batch.leaderEpoch(), key, value));
                    }
                }
            }
            stored.removeIf(record -> record.offset < test.log.startOffset());
            return stored;
        }

        private static Map<String, String> table(List<Rec> log, long bound) {
            Map<String, String> table = new HashMap<>();
            log.stream()
                    .filter(record -> record.offset < bound)
                    .forEach(record -> table.compute(record.key, (key, old) -> record.value));
            return table;
        }

        private long batchEndAtOrAbove(long offset) {
            Map.Entry<Long, Sent> holder = batches.lowerEntry(offset);
            return holder == null ? offset : Math.max(offset, holder.getValue().endOffset);
        }

        private long between(long low, long high) {
            return random.nextLong(low, high + 1);
        }

        private void step(String name, Disk.Work work) throws IOException {
            steps.add(name);
            work.run();
        }
    }
}
