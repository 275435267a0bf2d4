package io.tideline.chaos.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.log.disk.LocalDisk;
import io.tideline.log.format.FileKind;
import io.tideline.log.inspect.StoredLog;
import io.tideline.record.BatchBuilder;
import io.tideline.record.BatchView;
import io.tideline.record.Compression;
import io.tideline.record.RecordHeader;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DuplicateFinderTest {
    private static final long FAULT_START = 1_000;
    private static final long FAULT_END = 2_000;

    @TempDir
    Path directory;

    private final long[] ends = new long[2];

    @BeforeEach
    void storeOrdinaryRecords() throws IOException {
        store(0, batch(1, "first", "second"));
        store(1, batch(1, "third"));
    }

    @Test
    void aProducersRetryIsFoundHoweverItWasBatched() throws IOException {
        store(0, batch(1_500, "a"));
        store(0, batch(1_500, "a", "b"));

        assertThat(search().warnings()).singleElement().satisfies(warning -> {
            assertThat(warning.name()).isEqualTo("stored-twice");
            assertThat(warning.examples()).containsExactly("t-0 at offset 2, and t-0 at offset 3");
        });
    }

    @Test
    void aResendAcrossAFaultIsOnlyASuspicion() throws IOException {
        store(0, batch(1_500, "a"));
        store(1, batch(2_500, "a"));

        assertThat(search().warnings()).extracting(ClientWarning::name).containsExactly("maybe-sent-twice");
    }

    @Test
    void anIdempotentProducerIsNotBlamedForRetrying() throws IOException {
        store(0, records(1_500, "a").build(Compression.NONE, 7, 0, 0));
        store(0, records(1_500, "a").build(Compression.NONE, 7, 0, 1));

        assertThat(search().warnings()).extracting(ClientWarning::name).containsExactly("maybe-sent-twice");
    }

    @Test
    void aTopicThatRepeatsRecordsWithoutAFaultIsLeftAlone() throws IOException {
        store(0, batch(100, "a"));
        store(0, batch(200, "a"));
        store(0, batch(1_500, "b"));
        store(0, batch(1_500, "b"));

        assertUndecided();
    }

    @Test
    void aLoopThatSendsOneValueIsLeftAlone() throws IOException {
        store(0, batch(1_500, "a", "a"));
        store(0, batch(1_500, "a"));

        assertUndecided();
    }

    @Test
    void equalRecordsWithATimestampOfTheProgramsChoiceAreLeftAlone() throws IOException {
        store(0, batch(86_400_000, "a"));
        store(0, batch(86_400_000, "a"));

        assertUndecided();
    }

    @Test
    void aBroadcastToEveryPartitionIsLeftAlone() throws IOException {
        store(0, batch(1_500, "a"));
        store(1, batch(1_500, "a"));

        assertUndecided();
    }

    @Test
    void aTopicOfSlowHeartbeatsIsLeftAlone() throws IOException {
        store(0, batch(3_000, "first", "second"));

        assertUndecided();
    }

    @Test
    void tombstonesUncommittedRecordsAndOtherKeysOrHeadersAreNoDuplicates() throws IOException {
        byte[] bytes = {1};
        for (byte i = 0; i < 2; i++) {
            byte[] own = {i};
            store(
                    0,
                    new BatchBuilder(256)
                            .append(1_500, bytes, null, List.of())
                            .append(1_500, own, bytes, List.of())
                            .append(1_500, null, bytes, List.of(RecordHeader.of("id", own)))
                            .build(Compression.NONE));
        }
        store(0, TestBatches.transactional(7, 0, 0, "first"));

        assertThat(search()).isEqualTo(new DuplicateFinder.Result(9, "", List.of()));
    }

    @Test
    @Tag("full")
    void aTopicTooLargeForOneFileIsSearchedWhole() throws IOException {
        ByteBuffer large = batch(
                1_500, IntStream.range(0, 250_000).mapToObj(String::valueOf).toArray(String[]::new));
        store(0, large.duplicate());
        store(0, large);

        assertThat(search().warnings()).extracting(ClientWarning::count).containsExactly(250_000L);
        assertThat(directory.toFile().list()).containsExactlyInAnyOrder("t-0", "t-1");
    }

    private void assertUndecided() throws IOException {
        DuplicateFinder.Result result = search();
        assertThat(result.warnings()).isEmpty();
        assertThat(result.doubt()).contains("equal records");
    }

    private static BatchBuilder records(long timestamp, String... values) {
        var builder = new BatchBuilder(256);
        for (String value : values) {
            builder.append(timestamp, null, value.getBytes(UTF_8), List.of());
        }
        return builder;
    }

    private static ByteBuffer batch(long timestamp, String... values) {
        return records(timestamp, values).build(Compression.NONE);
    }

    private void store(int partition, ByteBuffer batch) throws IOException {
        BatchView.of(batch).stamp(ends[partition], 0);
        ends[partition] = BatchView.of(batch).endOffset();
        Path segment =
                Files.createDirectories(directory.resolve("t-" + partition)).resolve(FileKind.LOG.fileName(0));
        try (FileChannel file = FileChannel.open(segment, StandardOpenOption.CREATE, StandardOpenOption.APPEND)) {
            file.write(batch);
        }
    }

    private DuplicateFinder.Result search() throws IOException {
        List<StoredLog> logs = new ArrayList<>();
        for (int partition = 0; partition < ends.length; partition++) {
            logs.add(StoredLog.open(new LocalDisk(), directory.resolve("t-" + partition)));
        }
        return new DuplicateFinder("t", (from, to) -> from <= FAULT_END && to >= FAULT_START).search(logs, directory);
    }
}
