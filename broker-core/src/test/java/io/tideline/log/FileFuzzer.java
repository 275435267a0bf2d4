package io.tideline.log;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.OffsetCheckpoint;
import io.tideline.log.inspect.FileEntries;
import io.tideline.log.inspect.StoredLog;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.zip.CRC32C;

/**
 * A Jazzer target. The first byte picks a file of a stopped broker and the rest replaces it. Whatever that is, the tools
 * and the broker must get through it, and a log that is then repaired must take writes. A bad index or snapshot must cost
 * no record, and a bad transaction index must expose none.
 */
public final class FileFuzzer {
    private static final int SNAPSHOT_CRC = 2;
    private static final int SNAPSHOT_BODY = 6;

    private FileFuzzer() {}

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        if (input.length == 0) {
            return;
        }
        TestStore test = stoppedBroker();
        List<Path> files = files(test);
        Path file = files.get(Byte.toUnsignedInt(input[0]) % files.size());
        ByteBuffer contents = ByteBuffer.wrap(Arrays.copyOfRange(input, 1, input.length));
        if (FileKind.SNAPSHOT.matches(file) && contents.limit() >= SNAPSHOT_BODY) {
            var crc = new CRC32C();
            crc.update(contents.slice(SNAPSHOT_BODY, contents.limit() - SNAPSHOT_BODY));
            contents.putInt(SNAPSHOT_CRC, (int) crc.getValue());
        }
        test.disk.replace(file, contents);

        inspect(test, file);
        test.start();
        try {
            test.log.offsetForTime(TestBatches.TIMESTAMP + 4, Long.MAX_VALUE);
            test.log.offsetOfMaxTimestamp(Long.MAX_VALUE);
            test.values();
            test.committedValues();
        } catch (ApiException refused) {
            assertThat(test.log.corruption()).isPresent();
        }
        test.scrub();
        if (FileKind.OFFSET_INDEX.matches(file)
                || FileKind.TIME_INDEX.matches(file)
                || FileKind.SNAPSHOT.matches(file)) {
            assertThat(test.log.corruption()).isEmpty();
            assertThat(test.values()).hasSize(11);
        }
        if (file.toString().contains("txnindex")) {
            assertThat(test.committedValues()).hasSize(10).doesNotContain("aborted");
        }
        test.log.setAsideDamage();
        test.log.truncateTo(test.log.endOffset() - (test.log.endOffset() > test.log.startOffset() ? 1 : 0));
        test.append(test.log.lastEpoch().orElse(0), "after");
        test.restart();
    }

    static List<byte[]> seeds() throws IOException {
        TestStore test = stoppedBroker();
        List<byte[]> seeds = new ArrayList<>();
        for (Path file : files(test)) {
            ByteBuffer contents = test.disk.exists(file) ? test.disk.readAll(file) : UTF_8.encode("0\n1\norders 0 2\n");
            seeds.add(ByteBuffer.allocate(1 + contents.limit())
                    .put((byte) seeds.size())
                    .put(contents)
                    .array());
        }
        return seeds;
    }

    private static void inspect(TestStore test, Path file) throws IOException {
        List<?> findings = test.findings();
        try {
            StoredLog.open(test.disk, test.folder.path()).forEachRecord(true, record -> record.headers());
        } catch (CorruptLogException e) {
            assertThat(findings).isNotEmpty();
        }
        try {
            if (!StoredLog.isAt(test.disk, file)) {
                FileEntries.read(test.disk, file);
            }
        } catch (CorruptLogException e) {
            assertThat(e.corruption().file()).isEqualTo(file);
        }
    }

    private static TestStore stoppedBroker() throws IOException {
        var test = TestStore.with("segment.ms=4", "index.interval.bytes=100");
        for (int i = 0; i < 9; i++) {
            ByteBuffer batch = TestStore.keyed(TestBatches.TIMESTAMP + i, "k", "v" + i);
            BatchView.of(batch).setProducer(1, 0, i);
            test.log.appendAsLeader(batch, i / 4);
            if (i % 4 == 3) {
                boolean commit = i > 4;
                test.log.appendAsLeader(TestBatches.transactional(2, i, 0, commit ? "committed" : "aborted"), i / 4);
                test.log.appendMarker(new TransactionEnd(2, (short) (i + 1), 0, commit, true), i / 4);
            }
        }
        test.log.setHighWatermark(test.log.endOffset());
        test.stop();
        return test;
    }

    private static List<Path> files(TestStore test) throws IOException {
        List<Path> files = new ArrayList<>();
        test.files().forEach(name -> files.add(test.folder.path().resolve(name)));
        for (OffsetCheckpoint checkpoint : OffsetCheckpoint.values()) {
            files.add(checkpoint.fileIn(TestStore.DIR));
        }
        return files;
    }
}
