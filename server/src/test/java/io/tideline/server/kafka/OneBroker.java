package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.grpc.ManagedChannel;
import io.grpc.ManagedChannelBuilder;
import io.tideline.wire.Transport;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;

/** A broker for the class, and for each test a connection and a topic of two partitions. No test may cause a fault. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class OneBroker {
    TestCluster cluster;
    Requests topic;
    Wire wire;
    BrokerLog log;
    private final List<ManagedChannel> channels = new ArrayList<>();
    private int topics;

    Map<String, String> settings() {
        return Map.of();
    }

    @BeforeAll
    void startBroker(@TempDir Path dir) throws Exception {
        cluster = TestCluster.start(dir, 1, settings());
    }

    @BeforeEach
    void createTopic() {
        log = BrokerLog.open();
        topic = Requests.create(cluster, "topic" + topics++, List.of(List.of(1), List.of(1)));
        wire = cluster.connect(1);
    }

    @AfterEach
    void checkForFaults() {
        channels.forEach(ManagedChannel::shutdownNow);
        channels.clear();
        wire.close();
        log.close();
        assertThat(log.errors()).isEmpty();
    }

    @AfterAll
    void stopBroker() {
        cluster.close();
    }

    /** A new gRPC connection to broker 1, which lasts until the test ends. */
    ManagedChannel connectGrpc(TestCluster to) {
        ManagedChannel channel = ManagedChannelBuilder.forAddress(
                        "127.0.0.1", to.ports(1).grpc())
                .usePlaintext()
                .maxInboundMessageSize(Transport.MAX_MESSAGE_BYTES)
                .build();
        channels.add(channel);
        return channel;
    }

    /** The values in the first partition of the test's topic. */
    List<String> storedValues() {
        return wire.values(topic.fetch(Requests.readAt(0, 0)), 18);
    }

    void assertClosedFor(Wire connection, String... reason) {
        assertThat(connection.isClosedByBroker()).isTrue();
        assertThat(log.about(connection)).singleElement().asString().contains(reason);
    }
}
