package io.tideline.it.monitoring;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.TestCluster;
import io.tideline.model.Address;
import io.tideline.testing.Eventually;
import io.tideline.testing.Prerequisites;
import io.tideline.testkit.cluster.Ports;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** A real Prometheus that scrapes a cluster every second. */
record Prometheus(Command process, Address address) implements AutoCloseable {
    static Prometheus start(Path directory, TestCluster cluster, String rules) throws IOException {
        Path program = Prerequisites.program("prometheus");
        Files.writeString(directory.resolve("rules.yml"), rules);
        Files.writeString(directory.resolve("prometheus.yml"), """
                global: {scrape_interval: 1s, evaluation_interval: 1s}
                rule_files: [rules.yml]
                scrape_configs:
                  - job_name: tideline
                    static_configs:
                      - targets: ['%s']
                """.formatted(
                        cluster.addresses().http().replace(",", "','")));
        Address address = Ports.anyFree(1).http(1);
        var builder = new ProcessBuilder(
                program.toString(),
                "--config.file=prometheus.yml",
                "--storage.tsdb.path=series",
                "--web.listen-address=" + address);
        return new Prometheus(Command.start(builder.directory(directory.toFile())), address);
    }

    void awaitReady() {
        Eventually.check(() -> assertThat(process.errors()).contains("Server is ready to receive web requests"));
    }

    /** The value of each series in the result. */
    List<Double> query(String expression) throws IOException, InterruptedException {
        var response =
                Http.send("GET", "http://" + address + "/api/v1/query?query=" + URLEncoder.encode(expression, UTF_8));
        assertThat(response.statusCode())
                .as("%s: %s", expression, response.body())
                .isEqualTo(200);
        JsonObject data =
                JsonParser.parseString(response.body()).getAsJsonObject().getAsJsonObject("data");
        return data.getAsJsonArray("result").asList().stream()
                .map(JsonElement::getAsJsonObject)
                .map(series -> series.getAsJsonArray("value").get(1).getAsDouble())
                .toList();
    }

    @Override
    public void close() {
        process.close();
    }
}
