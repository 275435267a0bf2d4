package io.tideline.testkit.cluster;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import com.google.gson.JsonParseException;
import com.google.gson.JsonParser;
import io.tideline.model.Address;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.function.Function;
import java.util.stream.Collectors;

/** What {@code cluster.json} holds: for each protocol, addresses with commas between them, in broker order. */
public record ClusterAddresses(String grpc, String kafka, String http, String zookeeper) {
    public static ClusterAddresses of(Ports ports) {
        return new ClusterAddresses(
                join(ports, ports::grpc),
                join(ports, ports::kafka),
                join(ports, ports::http),
                ports.zooKeeper().toString());
    }

    public static ClusterAddresses read(Path file) throws IOException {
        try {
            JsonObject json = JsonParser.parseString(Files.readString(file)).getAsJsonObject();
            return new ClusterAddresses(
                    field(json, "grpc"), field(json, "kafka"), field(json, "http"), field(json, "zookeeper"));
        } catch (JsonParseException | IllegalStateException e) {
            throw new CommandFailure(file + " is not as 'tideline dev' wrote it. Delete it.", e);
        }
    }

    /** Scripts wait for the file to appear, so it appears whole. */
    public void write(Path file) throws IOException {
        Path draft = Files.writeString(file.resolveSibling(file.getFileName() + ".tmp"), toJson() + "\n");
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    public JsonObject toJson() {
        var json = new JsonObject();
        json.addProperty("grpc", grpc);
        json.addProperty("kafka", kafka);
        json.addProperty("http", http);
        json.addProperty("zookeeper", zookeeper);
        return json;
    }

    private static String field(JsonObject json, String name) {
        JsonElement value = json.get(name);
        if (value == null || !value.isJsonPrimitive()) {
            throw new JsonParseException("no " + name);
        }
        return value.getAsString();
    }

    private static String join(Ports ports, Function<Integer, Address> address) {
        return ports.brokerIds().stream().map(address).map(Address::toString).collect(Collectors.joining(","));
    }
}
