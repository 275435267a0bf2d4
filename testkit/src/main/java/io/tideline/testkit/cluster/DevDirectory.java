package io.tideline.testkit.cluster;

import io.tideline.testkit.process.NodeProcess.Home;
import java.nio.file.Path;

/** The directory in which a local cluster keeps its files. */
public record DevDirectory(Path root) {
    public static final String DEFAULT_PATH = ".tideline/dev";

    public DevDirectory {
        root = root.toAbsolutePath().normalize();
    }

    public static DevDirectory byDefault() {
        return new DevDirectory(Path.of(DEFAULT_PATH));
    }

    public Home broker(int id) {
        return new Home(root.resolve("broker-" + id));
    }

    public Home zooKeeper() {
        return new Home(root.resolve("zookeeper"));
    }

    /** The files of one member of an ensemble. */
    public Home zooKeeper(int id) {
        return new Home(root.resolve("zookeeper-" + id));
    }

    /** The file of the cluster's addresses, which exists while the cluster takes writes. */
    public Path addresses() {
        return root.resolve("cluster.json");
    }

    /** The certificates and secrets of a secure cluster. */
    public Path security() {
        return root.resolve("security");
    }

    public Path clientSettings() {
        return root.resolve("client.properties");
    }

    public Path control() {
        return root.resolve(".control");
    }
}
