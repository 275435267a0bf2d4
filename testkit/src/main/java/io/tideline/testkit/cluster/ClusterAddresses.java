package io.tideline.testkit.cluster;

import com.google.gson.Gson;
import com.google.gson.JsonParseException;
import io.tideline.model.Address;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The contents of {@code cluster.json}: for each protocol, addresses with commas between them, in broker order. */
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
            ClusterAddresses read = new Gson().fromJson(Files.readString(file), ClusterAddresses.class);
            if (read == null
                    || Stream.of(read.grpc, read.kafka, read.http, read.zookeeper)
                            .anyMatch(Objects::isNull)) {
                throw new JsonParseException("an address is missing");
            }
            return read;
        } catch (JsonParseException e) {
            throw new CommandFailure(file + " is not as 'tideline dev' wrote it. Delete it.", e);
        }
    }

    /** Scripts wait for the file to appear, so it appears whole. */
    public void write(Path file) throws IOException {
        Path draft = Files.writeString(file.resolveSibling(file.getFileName() + ".tmp"), toJson() + "\n");
        Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
    }

    public String toJson() {
        return new Gson().toJson(this);
    }

    private static String join(Ports ports, Function<Integer, Address> address) {
        return ports.brokerIds().stream().map(address).map(Address::toString).collect(Collectors.joining(","));
    }
}
