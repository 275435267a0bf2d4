package io.tideline.it.mirror;

import com.google.common.collect.ObjectArrays;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.TestCluster;
import io.tideline.testkit.local.BrokerCluster;
import java.io.IOException;
import java.nio.file.Path;

/** A source and the Tideline cluster that mirrors it, each with Kafka's clients. It closes both. */
record MirrorScene(
        Path directory, BrokerCluster sourceCluster, KafkaClients source, TestCluster cluster, KafkaClients target)
        implements AutoCloseable {

    static MirrorScene start(Path directory, BrokerCluster source) throws IOException, InterruptedException {
        try {
            source.startAll();
            TestCluster cluster = TestCluster.start(
                    TestCluster.quick(directory.resolve("tideline")).brokers(3));
            return new MirrorScene(
                    directory,
                    source,
                    new KafkaClients(source.bootstrapServers()),
                    cluster,
                    new KafkaClients(cluster.bootstrapServers()));
        } catch (IOException | InterruptedException | RuntimeException e) {
            source.close();
            throw e;
        }
    }

    /** Starts {@code tideline mirror} with these arguments. */
    Command mirror(Object... arguments) throws IOException {
        return cluster.command(directory, ObjectArrays.concat("mirror", arguments));
    }

    /** Mirrors the topics that have the mirror's name in theirs, and waits until the copy has caught up. */
    void mirrorTopicsNamed(String name) throws IOException, InterruptedException {
        mirror("create", name, "--from", source.servers(), "--topics", ".*" + name + ".*")
                .succeeds();
        mirror("status", name, "--wait").succeeds();
    }

    @Override
    public void close() throws IOException {
        try (sourceCluster;
                cluster;
                source;
                target) {
            sourceCluster.killAll();
        }
    }
}
