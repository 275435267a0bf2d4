package io.tideline.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.tuple;

import com.google.gson.JsonObject;
import io.tideline.client.ConsumerRecord;
import io.tideline.client.Header;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import io.tideline.testkit.cluster.Ports;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class CommandLineTest extends SharedClusterTestBase {
    @Test
    void aTopicIsCreatedDescribedAlteredTrimmedAndDeleted() throws Exception {
        String name = cluster.newTopicName();
        run("topic", "create", name, "-p", 2, "-r", 3, "-c", "segment.bytes=4096")
                .succeeds();
        new TestTopic(cluster, name).write("a", "b", "c");
        run("topic", "alter", name, "-c", "retention.ms=600000", "--unset", "segment.bytes")
                .succeeds();
        run("topic", "trim", name, "-o", 2).failsWith(2, "each of the 2 partitions", "Nothing was trimmed", "-p");
        run("topic", "trim", name, "-o", 2, "-p", 1).failsWith(1, "out of range", "Nothing was trimmed");
        run("topic", "trim", name, "-o", 2, "-p", 0).succeeds();

        JsonObject topic = run("topic", "describe", name, "--format", "json").jsonResult();
        assertThat(topic.get("name").getAsString()).isEqualTo(name);
        assertThat(topic.get("settings")).hasToString("{\"retention.ms\":\"600000\"}");
        assertThat(topic.getAsJsonArray("partitions")).hasSize(2);
        assertThat(topic.getAsJsonArray("partitions").get(0).toString().replace('"', '\''))
                .matches("\\{'partition':0,'leader':\\d,'leaderEpoch':\\d+,'replicas':\\[\\d,\\d,\\d],"
                        + "'isr':\\[\\d,\\d,\\d],'logStartOffset':2,'highWatermark':3,'lastStableOffset':3,"
                        + "'endOffsets':\\{'1':3,'2':3,'3':3}}");

        assertThat(run("topic", "list").result()).containsPattern(name + " +2 +3");
        run("topic", "delete", name).succeeds();
        run("topic", "describe", name).failsWith(1, name);
    }

    @Test
    void anyBytesComeOutAsTheyWentIn() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        byte[] noise = new byte[3 << 20];
        new Random(5).nextBytes(noise);
        Path input = directory.resolve("input");
        try (var out = Files.newOutputStream(input)) {
            out.write("first\n\n\n spaced \r\n".getBytes(UTF_8));
            out.write(noise);
            out.write('\n');
        }

        Command produce = Command.start(builder("produce", topic.name()).redirectInput(input.toFile()))
                .succeeds();
        Command consume = run("consume", topic.name(), "--exit").succeeds();

        assertThat(Files.mismatch(consume.outputFile(), input)).isEqualTo(-1);
        assertThat(produce.output() + produce.errors() + consume.errors()).isEmpty();
    }

    @Test
    void jsonCopiesOneTopicToAnother() throws Exception {
        TestTopic from = cluster.createTopic(3);
        TestTopic to = cluster.createTopic(3);
        run("produce", from.name(), "-K", ":")
                .type("\uFEFFa:1\r\nb:2:2\r\nno key")
                .succeeds();

        String json = run("consume", from.name(), "--exit", "--format", "json", "--base64")
                .result();
        run("produce", to.name(), "--format", "json", "--base64").type(json).succeeds();

        assertThat(IntStream.range(0, 3).boxed().flatMap(p -> to.values(p).stream()))
                .containsExactlyInAnyOrder("1", "2:2", "no key");
        for (int partition = 0; partition < 3; partition++) {
            assertThat(to.read(partition))
                    .usingRecursiveFieldByFieldElementComparatorOnFields("key", "value", "timestamp")
                    .isEqualTo(from.read(partition));
        }
    }

    @Test
    void thePlainCopyKeepsEveryByteAndNothingThatWasNotCommitted() throws Exception {
        TestTopic from = cluster.createTopic(1);
        TestTopic to = cluster.createTopic(1);
        byte[] binary = {0, (byte) 0xC3, '\n'};
        List<Header> headers =
                List.of(new Header("h", binary), new Header("h", null), Header.ofKeyBytes(binary, new byte[0]));
        try (Producer producer = cluster.producer(Map.of("transactional.id", from.name()))) {
            producer.beginTransaction();
            producer.send(from.record(0, "aborted")).join();
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(ProducerRecord.of(from.name(), binary, binary).withHeaders(headers));
            producer.send(ProducerRecord.of(from.name(), new byte[0], null));
            producer.commitTransaction();
            producer.beginTransaction();
            producer.send(from.record(0, "open")).join();

            Command consume =
                    run("consume", from.name(), "--exit", "--format", "json").succeeds();
            run("produce", to.name(), "--format", "json").type(consume.output()).succeeds();

            assertThat(consume.errors()).contains("open transaction", "partition 0 at offset 5 of 6");
            assertThat(to.read(0))
                    .extracting(ConsumerRecord::key, ConsumerRecord::value, ConsumerRecord::headers)
                    .containsExactly(tuple(binary, binary, headers), tuple(new byte[0], null, List.of()));
            assertThat(consumed(from, "--exit", "--uncommitted", "--format", "json"))
                    .hasSize(4);
            producer.abortTransaction();
        }
    }

    @Test
    void aTimeTrimsEachPartitionAtItsOwnOffset() throws Exception {
        TestTopic topic = cluster.createTopic(3);
        long now = System.currentTimeMillis();
        long old = now - 7_200_000;
        try (Producer producer = cluster.producer(Map.of())) {
            producer.send(topic.record(0, "old").withTimestamp(old));
            producer.send(topic.record(0, "new").withTimestamp(now));
            producer.send(topic.record(1, "new").withTimestamp(now));
            producer.send(topic.record(1, "late").withTimestamp(old));
            producer.send(topic.record(2, "old").withTimestamp(old));
        }

        run("topic", "trim", topic.name(), "-o", "@" + now * 1_000).failsWith(2, "in the future");
        run("topic", "trim", topic.name(), "-o", "@-1h").succeeds();

        assertThat(IntStream.range(0, 3).mapToObj(topic::values))
                .containsExactly(List.of("new"), List.of("new", "late"), List.of());
        run("topic", "trim", topic.name(), "-o", "end").succeeds();
        assertThat(consumed(topic, "--exit")).isEmpty();
    }

    @Test
    void aTrimByTimeSeesPastAnOpenTransaction() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        try (Producer open = cluster.producer(Map.of("transactional.id", topic.name()))) {
            open.beginTransaction();
            open.send(topic.record(0, "old").withTimestamp(System.currentTimeMillis() - 7_200_000))
                    .join();
            topic.write("new");

            Path config = Files.writeString(directory.resolve("client.properties"), "isolation.level=read_committed");
            run("topic", "trim", topic.name(), "-o", "@-1h", "--config", config).succeeds();
        }
        assertThat(topic.values(0)).containsExactly("new");
    }

    @Test
    void anOffsetNeedsNoPartitionWhereThereIsOnlyOne() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        topic.write("a", "b");

        run("topic", "trim", topic.name(), "-o", 1).succeeds();

        assertThat(topic.values(0)).containsExactly("b");
    }

    @Test
    void consumeStartsAndStopsWhereItIsTold() throws Exception {
        TestTopic topic = cluster.createTopic(2);
        Command produce = run("produce", topic.name(), "-p", 0, "--format", "json");
        long now = System.currentTimeMillis();
        for (int i = 0; i < 5; i++) {
            produce.type("{\"value\":\"" + i + "\",\"timestamp\":" + (now - (4 - i) * 3_600_000L) + "}\n");
        }
        produce.succeeds();

        assertThat(consumed(topic, "-o", "-2", "--exit")).containsExactly("3", "4");
        assertThat(consumed(topic, "-o", 1, "-p", 0, "-n", 2)).containsExactly("1", "2");
        assertThat(consumed(topic, "-o", "@-150m", "--exit")).containsExactly("2", "3", "4");
        assertThat(consumed(topic, "-o", "end", "--exit")).isEmpty();
        run("consume", topic.name(), "-o", 6, "-p", 0).failsWith(1, "Offset 6 is out of range", "ends at 5");
    }

    @Test
    void aTypedLineArrivesWhileBothCommandsAreStillRunning() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        try (Command consume = run("consume", topic.name());
                Command produce = run("produce", topic.name())) {
            produce.type("hello\n");
            Eventually.check(() -> assertThat(consume.output()).isEqualTo("hello\n"));

            produce.succeeds();
            consume.handle().destroy();
            consume.succeeds();
        }
    }

    @Test
    void consumeEndsQuietlyWhenItsReaderHasGone() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        topic.write("unwanted");

        Process consume = builder("consume", topic.name()).start();
        consume.getInputStream().close();

        assertThat(consume.getErrorStream()).isEmpty();
        assertThat(consume.waitFor()).isZero();
    }

    @Test
    void aBadLineIsNamedAndWhatCameBeforeItIsKept() throws Exception {
        TestTopic topic = cluster.createTopic(1, Map.of("max.message.bytes", "1000"));

        run("produce", topic.name(), "--format", "json")
                .type("{\"value\":\"a\"}\n\n{\"value\":\"b\"}\n{oops\n{\"value\":\"c\"}\n")
                .failsWith(1, "Line 4 ", "Stored 2 records");
        run("produce", topic.name())
                .type("x".repeat(2_000))
                .failsWith(1, "Line 1 was not stored", "max.message.bytes", "Stored nothing");

        assertThat(topic.values(0)).containsExactly("a", "b");
    }

    @Test
    void mistakesAreNamed() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        String nobody = Ports.anyFree(1).grpc(1).toString();

        Command.start(directory, "topic", "list", "-b", nobody).failsWith(1, nobody);
        run("produce", "no-such-topic").failsWith(1, "no-such-topic");
        run("consume", topic.name(), "-p", 1).failsWith(1, "has no partition 1");
        run("topic", "create", "../x").failsWith(1, "'../x' is not a valid topic name");
        run("topic", "create", topic.name()).failsWith(1, "already exists");
        run("topic", "create", "t", "-c", "retention.sm=1").failsWith(1, "Did you mean 'retention.ms'?");
    }

    @Test
    void describeWithoutANameGivesEveryTopic() throws Exception {
        TestTopic first = cluster.createTopic(1);
        TestTopic second = cluster.createTopic(2);
        first.write("a", "b");

        Command text = run("topic", "describe");
        var topics = run("topic", "describe", "--format", "json")
                .succeeds()
                .json()
                .getAsJsonArray()
                .asList();

        assertThat(text.result()).contains("Topic " + first.name() + "\n", "Topic " + second.name() + "\n");
        assertThat(topics)
                .extracting(topic -> topic.getAsJsonObject().get("name").getAsString())
                .contains(first.name(), second.name())
                .noneMatch(name -> name.startsWith("__"))
                .isSorted();
        assertThat(topics)
                .anySatisfy(topic -> assertThat(topic.toString())
                        .contains("\"name\":\"" + first.name() + "\"", "\"highWatermark\":2"));
    }

    @Test
    void consumeStopsAtAnOffsetOrATimeAndAGroupGoesOnFromThere() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        long now = System.currentTimeMillis();
        try (Producer producer = cluster.producer(Map.of())) {
            for (int i = 0; i < 5; i++) {
                producer.send(topic.record(0, "v" + i).withTimestamp(now + i));
            }
        }

        assertThat(consumed(topic, "-o", 1, "--until", "@" + (now + 3), "-f", "%o=%v\\n"))
                .containsExactly("1=v1", "2=v2");
        assertThat(consumed(topic, "-g", topic.name(), "--until", 2)).containsExactly("v0", "v1");
        assertThat(consumed(topic, "-g", topic.name(), "--until", 99)).containsExactly("v2", "v3", "v4");
    }

    @Test
    void consumeGivesTheNewestCommittedRecordsOfAllPartitionsInTimeOrder() throws Exception {
        TestTopic topic = cluster.createTopic(3);
        long now = System.currentTimeMillis();
        try (Producer producer = cluster.producer(Map.of("transactional.id", topic.name()))) {
            producer.beginTransaction();
            producer.send(topic.record(0, "newest").withTimestamp(now + 100));
            for (int i = 0; i < 40; i++) {
                producer.send(topic.record(i % 2, "v" + i).withTimestamp(now + i));
            }
            producer.commitTransaction();
            producer.beginTransaction();
            for (int i = 0; i < 30; i++) {
                producer.send(topic.record(1, "aborted").withTimestamp(now + 200));
            }
            producer.flush();
            producer.abortTransaction();
            producer.beginTransaction();
            producer.send(topic.record(0, "open").withTimestamp(now + 300)).join();

            assertThat(consumed(topic, "--last", 4)).containsExactly("v37", "v38", "v39", "newest");
            assertThat(consumed(topic, "--last", 99, "--until", 2)).containsExactly("v0", "v1", "v3", "newest");
            assertThat(consumed(topic, "--last", 2, "--uncommitted")).containsExactly("aborted", "open");
            producer.abortTransaction();
        }
    }

    @Test
    void benchReadsBackWhatItWroteAndRemovesItsTopic() throws Exception {
        JsonObject report = run("bench", "-n", 500, "--rate", 2_000, "--keyed", "--format", "json")
                .jsonResult();

        assertThat(report.getAsJsonObject("consume").get("records").getAsInt()).isEqualTo(500);
        assertThat(report.getAsJsonObject("endToEndLatencyMs").get("p99").getAsDouble())
                .isPositive();
        Eventually.check(() -> assertThat(cluster.admin().listTopics())
                .noneMatch(topic -> topic.name().contains("bench")));
    }

    private List<String> consumed(TestTopic topic, Object... options) throws Exception {
        ProcessBuilder builder = builder("consume", topic.name());
        Stream.of(options).map(String::valueOf).forEach(builder.command()::add);
        return Command.start(builder).result().lines().toList();
    }

    private Command run(Object... arguments) throws IOException {
        return Command.start(builder(arguments));
    }

    private ProcessBuilder builder(Object... arguments) throws IOException {
        ProcessBuilder builder = Command.builder(directory, arguments);
        builder.command().addAll(List.of("-b", cluster.grpcServers()));
        return builder;
    }
}
