package io.tideline.it.kafka;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** kcat stands for librdkafka, and so for most clients outside Java. */
@Tag("full")
class KcatTest extends SharedClusterTestBase {
    private final List<Command> started = new ArrayList<>();

    @AfterEach
    void stopKcat() {
        started.forEach(Command::close);
    }

    @Test
    void writesAndReadsEveryCodecThroughALeaderKill() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        var ordeal = new LeaderKill(topic);
        int total = ordeal.writeOverGrpc() + LeaderKill.ALL_CODECS.size() * LeaderKill.NOTES_PER_WRITER;
        // -E: kcat otherwise gives up when the only broker that it is connected to goes away.
        Command consumer = kcat("-C -E -J -u -o beginning -X check.crcs=true -c " + total + " -t " + topic.name());
        Eventually.check(() -> assertThat(consumer.output()).isNotEmpty());
        Map<String, Command> producers = new HashMap<>();
        for (String codec : LeaderKill.ALL_CODECS) {
            producers.put(
                    codec,
                    kcat("-P -E -Z -K: -X enable.idempotence=true -X batch.num.messages=20 -X compression.codec="
                            + codec + " -H writer=" + codec + " -H empty= -H absent -t " + topic.name()));
        }

        ordeal.run((codec, notes) -> producers.get(codec).type(linesOf(notes)));
        for (Command producer : producers.values()) {
            producer.succeeds();
        }

        List<Note> read = consumer.result().lines().map(KcatTest::parse).toList();
        ordeal.verify(read);
        assertThat(read).isEqualTo(Note.readOverGrpc(topic));
    }

    @Test
    void listsTheClusterAndFindsOffsets() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        topic.write("one", "two", "three");

        assertThat(kcat("-L").result())
                .contains(
                        "3 brokers:",
                        "broker 2 at " + cluster.ports().kafka(2),
                        "topic \"" + topic.name() + "\" with 1 partitions",
                        "partition 0, leader " + topic.leaderOf(0));
        assertThat(kcat("-Q -t " + topic.name() + ":0:-1").result()).contains("[0] offset 3");
        assertThat(kcat("-C -e -o -2 -t " + topic.name()).result()).isEqualTo("two\nthree\n");
    }

    private Command kcat(String arguments) throws IOException {
        String all = "-b " + cluster.bootstrapServers() + " -m 60 " + arguments;
        Command command = Command.start(Programs.kcat(directory, all));
        started.add(command);
        return command;
    }

    static String linesOf(List<Note> notes) {
        return notes.stream()
                .map(note -> Objects.toString(note.key(), "") + ":" + Objects.toString(note.value(), "") + "\n")
                .collect(joining());
    }

    private static Note parse(String line) {
        JsonObject record = JsonParser.parseString(line).getAsJsonObject();
        JsonArray namesAndValues = record.getAsJsonArray("headers");
        Map<String, String> headers = new LinkedHashMap<>();
        for (int i = 0; i < namesAndValues.size(); i += 2) {
            headers.put(text(namesAndValues.get(i)), text(namesAndValues.get(i + 1)));
        }
        return new Note(text(record.get("key")), text(record.get("payload")), headers);
    }

    private static String text(JsonElement json) {
        return json.isJsonNull() ? null : json.getAsString();
    }
}
