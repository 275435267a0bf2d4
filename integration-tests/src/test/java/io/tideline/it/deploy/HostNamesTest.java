package io.tideline.it.deploy;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.TestJava;
import io.tideline.testkit.cluster.BrokerOverrides;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.JavaCommand;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Brokers named as Compose names them, in JVMs that have a proxy for the web, and a hosts file in place of DNS. */
@Tag("full")
class HostNamesTest {
    /** Far less than the 30 seconds for which a JVM keeps an answer. */
    private static final int MOVE_NOTICED_MS = 8_000;

    @TempDir
    Path directory;

    @Test
    void brokersWithUnderscoresReplicateDirectlyAndFollowAPeerThatMoves() throws Exception {
        Ports ports = Ports.anyFree(2);
        Path hosts = Files.writeString(directory.resolve("hosts"), "127.0.0.1 localhost broker_1 broker_2\n");
        try (var proxy = ServerSocketChannel.open().bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
                var moved = new ServerSocket(ports.grpc(2).port(), 50, InetAddress.getAllByName("127.0.0.2")[0])) {
            JavaCommand java = TestJava.with(
                    "-XX:TieredStopAtLevel=1",
                    "-Djdk.net.hosts.file=" + hosts,
                    "-Dhttps.proxyHost=127.0.0.1",
                    "-Dhttps.proxyPort=" + proxy.socket().getLocalPort(),
                    "-Dhttp.nonProxyHosts=");
            var builder = LocalCluster.builder(directory.resolve("cluster"))
                    .ports(ports)
                    .java(java)
                    .overrides(Map.of(1, advertising(1, ports), 2, advertising(2, ports)));
            try (var cluster = builder.start()) {
                String bootstrap = "broker_1:" + ports.grpc(1).port();
                run(java, "topic", "create", "orders", "-b", bootstrap).succeeds();
                run(java, "produce", "orders", "-b", bootstrap).type("paid\n").succeeds();
                run(java, "topic", "list", "-b", "broker_9:9192").failsWith(1, "unknown host");
                proxy.configureBlocking(false);
                assertThat(proxy.accept()).as("a connection to the proxy").isNull();

                Files.writeString(hosts, "127.0.0.1 localhost broker_1\n127.0.0.2 broker_2\n");
                cluster.kill(2);

                moved.setSoTimeout(MOVE_NOTICED_MS);
                try (Socket fromPeer = moved.accept()) {
                    assertThat(fromPeer.getInputStream().readNBytes(12))
                            .asString()
                            .isEqualTo("PRI * HTTP/2");
                }
            }
        }
    }

    private Command run(JavaCommand java, String... arguments) throws IOException {
        return Command.start(Command.builder(directory).command(java.toRun("brief", List.of(arguments))));
    }

    private static BrokerOverrides advertising(int broker, Ports ports) {
        String listeners = "GRPC://broker_%d:%d,PLAINTEXT://broker_%d:%d"
                .formatted(
                        broker,
                        ports.grpc(broker).port(),
                        broker,
                        ports.kafka(broker).port());
        return new BrokerOverrides(Map.of("advertised.listeners", listeners), List.of());
    }
}
