package io.tideline.it.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.client.ConsumerRecord;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Streams uses nearly everything at once: groups, transactions, offsets within them, compaction and trimming. */
@Tag("full")
class KafkaStreamsTest extends SharedClusterTestBase {
    private static final int LINES_PER_ROUND = 3_000;

    private final Map<String, List<Integer>> expected = new HashMap<>();

    @Test
    void countsEachWordOnceThroughABrokerKillAndItsOwn() throws Exception {
        TestTopic lines = cluster.createTopic(2);
        TestTopic counts = cluster.createTopic(1);

        try (Command firstRun = wordCount(lines, counts)) {
            writeRound(lines);
            awaitExactCounts(counts, firstRun);
            int leader = counts.leaderOf(0);
            writeRound(lines);
            cluster.kill(leader);
            awaitExactCounts(counts, firstRun);
            writeRound(lines);
        }
        // The killed run may have left a transaction open, which only its timeout ends.
        try (Command secondRun = wordCount(lines, counts)) {
            writeRound(lines);
            awaitExactCounts(counts, secondRun);
            assertThat(secondRun.output()).containsPattern("restored [1-9]");
        }
    }

    private Command wordCount(TestTopic lines, TestTopic counts) throws IOException {
        Path source = Programs.source("streams/WordCount.java");
        return Command.start(Programs.java(
                directory, List.of("kafka-streams"), source, cluster.bootstrapServers(), lines.name(), counts.name()));
    }

    private void writeRound(TestTopic lines) {
        String[] round = IntStream.range(0, LINES_PER_ROUND)
                .mapToObj(line -> "the w%d x%d".formatted(line % 7, line % 31))
                .toArray(String[]::new);
        lines.write(round);
        for (String word : String.join(" ", round).split(" ", -1)) {
            List<Integer> seen = expected.computeIfAbsent(word, unseen -> new ArrayList<>());
            seen.add(seen.size() + 1);
        }
    }

    /** Each word's counts are 1, 2, 3 and so on, with no gap and no repeat. */
    private void awaitExactCounts(TestTopic counts, Command run) {
        Eventually.check(() -> {
            Map<String, List<Integer>> actual = new HashMap<>();
            for (ConsumerRecord count : counts.readCommitted(0)) {
                actual.computeIfAbsent(new String(count.key(), UTF_8), word -> new ArrayList<>())
                        .add(Integer.parseInt(new String(count.value(), UTF_8)));
            }
            assertThat(expected.keySet().stream()
                            .filter(word -> !expected.get(word).equals(actual.get(word))))
                    .as("words with wrong counts. Streams said: %s", run.errors())
                    .isEmpty();
        });
    }
}
