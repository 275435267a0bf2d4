package io.tideline.it.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;

@Tag("full")
@EnabledOnOs(OS.LINUX)
class SendfileTest extends SharedClusterTestBase {
    private static final Pattern FROM_SEGMENT_TO_SOCKET =
            Pattern.compile("sendfile\\(\\d+<socket:[^>]*>, \\d+<[^>]*\\.log>, .*\\) += (\\d+)");
    private static final int RECORDS = 80;
    private static final String VALUE = "x".repeat(100_000);

    @Test
    void everyFetchedByteGoesFromSegmentToSocketInTheKernel() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        topic.write(Collections.nCopies(RECORDS, VALUE).toArray(String[]::new));
        int leader = topic.leaderOf(0);
        String pid = Files.readString(cluster.home(leader).pid()).strip();

        // A file for each thread, so that no call is split over two lines.
        try (Command strace = Command.start(
                Programs.onPath(directory, "strace", "-ff", "-y", "-e", "trace=sendfile", "-o", "trace", "-p", pid))) {
            Eventually.get(strace::errors, errors -> errors.contains("\n"));
            assertThat(strace.errors()).contains("attached");

            Command kcat = Command.start(
                    Programs.onPath(directory, "kcat", "-b", cluster.bootstrapServers(), "-Ce", "-t", topic.name()));
            assertThat(kcat.result().lines()).hasSize(RECORDS).allMatch(VALUE::equals);

            int stored = topic.batchesOn(leader, 0).length;
            Eventually.check(() -> assertThat(bytesSent()).isEqualTo(stored));
        }
    }

    private long bytesSent() throws IOException {
        long total = 0;
        try (Stream<Path> files = Files.list(directory)) {
            for (Path trace : files.filter(file -> file.getFileName().toString().startsWith("trace."))
                    .toList()) {
                total += FROM_SEGMENT_TO_SOCKET
                        .matcher(Files.readString(trace))
                        .results()
                        .mapToLong(call -> Long.parseLong(call.group(1)))
                        .sum();
            }
        }
        return total;
    }
}
