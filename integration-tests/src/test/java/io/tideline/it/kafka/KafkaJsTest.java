package io.tideline.it.kafka;

import com.google.common.collect.Lists;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** KafkaJS shares no code with the other clients and speaks older versions.  {@code GroupClientsTest} has its consumer. */
@Tag("full")
class KafkaJsTest extends SharedClusterTestBase {
    private static final Gson JSON = new GsonBuilder().serializeNulls().create();

    @Test
    void writesBothOfItsCodecsThroughALeaderKill() throws Exception {
        TestTopic topic = cluster.createTopic(1);
        var ordeal = new LeaderKill(topic, List.of("none", "gzip"), Note::withoutNullHeaders);

        try (Command plain = producer(topic, "none");
                Command gzip = producer(topic, "gzip")) {
            ordeal.run((codec, notes) -> {
                for (List<Note> batch : Lists.partition(notes, 20)) {
                    (codec.equals("gzip") ? gzip : plain).type(JSON.toJson(batch) + "\n");
                }
            });
            plain.succeeds();
            gzip.succeeds();
        }

        // Its producer is not idempotent by default, so the batch in flight at the kill may be stored twice.
        ordeal.verify(Note.readOverGrpc(topic).stream().distinct().toList());
    }

    private Command producer(TestTopic topic, String codec) throws IOException {
        Path script = Programs.source("kafkajs/produce.js");
        return Command.start(
                Programs.nodeWithKafkaJs(directory, script, cluster.bootstrapServers(), topic.name(), codec));
    }
}
