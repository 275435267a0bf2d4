package com.example;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.grpc.ManagedChannel;
import io.grpc.Server;
import io.grpc.health.v1.HealthCheckRequest;
import io.grpc.health.v1.HealthCheckResponse;
import io.grpc.health.v1.HealthGrpc;
import io.grpc.netty.NettyChannelBuilder;
import io.grpc.netty.NettyServerBuilder;
import io.grpc.stub.StreamObserver;
import io.netty.channel.epoll.Epoll;
import io.tideline.testkit.TidelineTest;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The application's libraries are years older than those of the cluster that runs beside them. */
@TidelineTest(topics = "orders")
class OldLibrariesTest {
    @ParameterizedTest
    @CsvSource({
        "io.netty.buffer.ByteBuf, 4.1.34",
        "io.grpc.Channel, 1.20.0",
        "com.google.protobuf.Message, 3.7",
        "com.google.common.collect.ImmutableList, 26.0",
        "org.apache.zookeeper.ZooKeeper, 3.5.9",
        "com.fasterxml.jackson.databind.ObjectMapper, 2.10.5",
        "io.micrometer.core.instrument.Meter, 1.5.17",
        "com.github.luben.zstd.Zstd, 1.4.9",
        "org.slf4j.Logger, 1.7.36"
    })
    void theApplicationKeepsItsVersion(Class<?> type, String version) {
        String jar = type.getProtectionDomain().getCodeSource().getLocation().toString();
        assertTrue(jar.contains("-" + version), jar);
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "io.tideline.server.BrokerServer",
                "org.apache.curator.CuratorZookeeperClient",
                "org.jspecify.annotations.Nullable"
            })
    void theKitBringsNoDependency(String name) {
        assertThrows(ClassNotFoundException.class, () -> Class.forName(name));
    }

    @Test
    @EnabledOnOs(value = OS.LINUX, architectures = "amd64")
    void theApplicationsNettyLoadsItsOwnNativeCode() {
        Epoll.ensureAvailability();
    }

    @Test
    void theApplicationsGrpcServesACall() throws Exception {
        var serving = HealthCheckResponse.newBuilder()
                .setStatus(HealthCheckResponse.ServingStatus.SERVING)
                .build();
        InetAddress loopback = InetAddress.getLoopbackAddress();
        Server server = NettyServerBuilder.forAddress(new InetSocketAddress(loopback, 0))
                .addService(new HealthGrpc.HealthImplBase() {
                    @Override
                    public void check(HealthCheckRequest request, StreamObserver<HealthCheckResponse> response) {
                        response.onNext(serving);
                        response.onCompleted();
                    }
                })
                .build()
                .start();
        ManagedChannel channel = NettyChannelBuilder.forAddress(new InetSocketAddress(loopback, server.getPort()))
                .usePlaintext()
                .build();
        try {
            var health = HealthGrpc.newBlockingStub(channel).withDeadlineAfter(60, SECONDS);
            assertEquals(serving, health.check(HealthCheckRequest.getDefaultInstance()));
        } finally {
            channel.shutdownNow();
            server.shutdownNow();
        }
    }
}
