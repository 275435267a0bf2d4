package io.tideline.chaos.workload;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.chaos.history.Timeline;
import io.tideline.chaos.history.Verdict;
import io.tideline.client.TopicPartition;
import io.tideline.log.format.FileKind;
import io.tideline.record.BatchView;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FinalLogsTest {
    @TempDir
    Path directory;

    @Test
    void equalCopiesPass() throws IOException {
        store(1, 0, "a", "b");
        store(2, 0, "a", "b");
        assertThat(differences()).isEmpty();
    }

    @Test
    void findsADifferentRecord() throws IOException {
        store(1, 0, "a", "b");
        store(2, 0, "x", "b");
        assertThat(differences()).singleElement().asString().contains("differ");
    }

    @Test
    void findsADifferentEpoch() throws IOException {
        store(1, 0, "a");
        store(2, 1, "a");
        assertThat(differences()).hasSize(1);
    }

    @Test
    void findsAShortCopy() throws IOException {
        store(1, 0, "a", "b");
        store(2, 0, "a");
        assertThat(differences()).singleElement().asString().contains("2 on broker 1, 1 on broker 2");
    }

    @Test
    void findsAMissingCopy() throws IOException {
        store(1, 0, "a");
        assertThat(differences()).singleElement().asString().contains("Broker 2's copy");
    }

    private void store(int broker, int epoch, String... values) throws IOException {
        Path segment =
                Files.createDirectories(directory.resolve(broker + "/t-0")).resolve(FileKind.LOG.fileName(0));
        try (FileChannel file = FileChannel.open(segment, StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
            for (int offset = 0; offset < values.length; offset++) {
                ByteBuffer batch = TestBatches.of(values[offset]);
                BatchView.of(batch).stamp(offset, epoch);
                file.write(batch);
            }
        }
    }

    private List<String> differences() {
        var verdict = new Verdict();
        new FinalLogs(Map.of(1, directory.resolve("1"), 2, directory.resolve("2")), new Timeline())
                .compareReplicas(new TopicPartition("t", 0), verdict);
        return verdict.failures().stream()
                .flatMap(finding -> finding.examples().stream())
                .toList();
    }
}
