package io.tideline.it.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.kafka.Programs;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.common.TopicPartition;

/** The move of a Kafka Streams application that counts words, with {@code exactly_once_v2} and state on disk. */
final class StreamsMove {
    private static final int LINES_PER_ROUND = 1_000;

    private final MirrorScene scene;
    private final String name;
    private final TopicPartition lines;
    private final TopicPartition counts;
    private final Map<String, List<Integer>> expected = new HashMap<>();

    StreamsMove(MirrorScene scene, String name) throws ExecutionException, InterruptedException {
        this.scene = scene;
        this.name = name;
        this.lines = scene.source().createTopic(name + "-lines");
        this.counts = scene.source().createTopic(name + "-counts");
    }

    /** Returns what the application printed after the move. The mirror is older than the application's internal topics. */
    String run(boolean keepState) throws Exception {
        scene.mirrorTopicsNamed(name);
        Path home = Files.createTempDirectory(scene.directory(), name);
        countAnotherRound(scene.source(), home);
        // The application finds these lines waiting when it starts here.
        writeRound(scene.source());

        assertThat(scene.mirror("promote", name).succeeds().output()).contains("-changelog", "-repartition");

        return countAnotherRound(scene.target(), keepState ? home : Files.createTempDirectory(scene.directory(), name));
    }

    private String countAnotherRound(KafkaClients side, Path home)
            throws IOException, ExecutionException, InterruptedException {
        try (Command application = Command.start(Programs.java(
                home,
                List.of("kafka-streams"),
                Programs.source("streams/WordCount.java"),
                side.servers(),
                lines.topic(),
                counts.topic(),
                "on-disk"))) {
            writeRound(side);
            Eventually.check(() -> assertThat(countsAt(side).equals(expected))
                    .as("whether the counts are exact. Streams said: %s", application.errors())
                    .isTrue());
            String output = application.succeeds().output();
            assertThat(countsAt(side)).isEqualTo(expected);
            return output;
        }
    }

    private void writeRound(KafkaClients side) throws ExecutionException, InterruptedException {
        String[] round = IntStream.range(0, LINES_PER_ROUND)
                .mapToObj(line -> "the w%d x%d".formatted(line % 7, line % 31))
                .toArray(String[]::new);
        side.write(lines, round);
        for (String word : String.join(" ", round).split(" ", -1)) {
            List<Integer> seen = expected.computeIfAbsent(word, unseen -> new ArrayList<>());
            seen.add(seen.size() + 1);
        }
    }

    /** Each word's counts must be 1, 2, 3 and so on, with no gap and no repeat. */
    private Map<String, List<Integer>> countsAt(KafkaClients side) {
        Map<String, List<Integer>> actual = new HashMap<>();
        side.read(List.of(counts), "read_committed")
                .get(counts)
                .forEach(count -> actual.computeIfAbsent(count.key(), word -> new ArrayList<>())
                        .add(Integer.parseInt(count.value())));
        return actual;
    }
}
