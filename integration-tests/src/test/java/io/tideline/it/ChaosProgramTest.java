package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.it.fixture.Command;
import io.tideline.it.kafka.Programs;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.Ports;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A user's program under {@code tideline chaos}. */
@Tag("full")
class ChaosProgramTest {
    @TempDir
    Path directory;

    @Test
    void theNaivePythonExampleFailsAndIsToldWhy() throws Exception {
        try (Command chaos = example("naive")) {
            chaos.failsWith(1, "Drop the acks of", "stored more than once", "orders.py naive");

            JsonObject result = chaos.json().getAsJsonObject();
            assertThat(result.get("violations").getAsLong()).isZero();
            assertThat(names(result.getAsJsonArray("warnings"))).containsExactly("weak-acks", "stored-twice");
            assertThat(file("report.html"))
                    .content()
                    .contains("the program exited with code 1", "stored-twice", "orders-0");
        }
    }

    @Test
    void theCorrectPythonExamplePassesWithNoWarning() throws Exception {
        int port = Ports.anyFree(3).first();
        try (Command chaos = example("correct", "--port", port)) {
            Eventually.check(() -> assertThat(file("cluster.json")).exists());
            var addresses = ClusterAddresses.read(file("cluster.json"));
            assertThat(addresses.kafka()).startsWith("127.0.0.1:" + port + ",");
            assertThat(addresses.grpc()).startsWith("127.0.0.1:" + (port + 100) + ",");

            JsonObject result = chaos.jsonResult();
            assertThat(chaos.errors()).contains("(leads orders-0)", " 0 lost, 0 stored more than once");
            assertThat(result.getAsJsonArray("warnings")).isEmpty();
            assertThat(result.getAsJsonArray("notes")).isEmpty();
            assertThat(names(result.getAsJsonArray("topics"))).containsExactly("orders");
            assertThat(names(result.getAsJsonArray("groups"))).containsExactly("audit");
            assertThat(file("cluster.json")).doesNotExist();
        }
    }

    private Command example(String variant, Object... options) throws IOException {
        return Command.start(
                directory,
                Stream.of(
                                Stream.of(
                                        "chaos",
                                        "--no-load",
                                        "--stop",
                                        "--faults",
                                        "drop-acks",
                                        "--duration",
                                        "5s",
                                        "--seed",
                                        1,
                                        "--format",
                                        "json"),
                                Stream.of(options),
                                Stream.of(
                                        "--",
                                        Programs.installed("confluent-kafka/bin/python"),
                                        Prerequisites.projectRoot().resolve("examples/python/orders.py"),
                                        variant))
                        .flatMap(words -> words)
                        .toArray());
    }

    private static List<String> names(JsonArray objects) {
        return objects.asList().stream()
                .map(object -> object.getAsJsonObject().get("name").getAsString())
                .toList();
    }

    private Path file(String name) {
        return directory.resolve(".tideline/chaos").resolve(name);
    }
}
