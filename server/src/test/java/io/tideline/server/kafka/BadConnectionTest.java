package io.tideline.server.kafka;

import static io.tideline.server.kafka.Requests.readAt;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import org.apache.kafka.common.message.DeleteTopicsRequestData;
import org.apache.kafka.common.message.FetchResponseData;
import org.apache.kafka.common.protocol.Errors;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BadConnectionTest extends OneBroker {
    @Override
    Map<String, String> settings() {
        return Map.of("queued.max.request.bytes", "" + (4 << 20));
    }

    @ParameterizedTest
    @CsvSource({
        "ffffffff, a request of -1 bytes",
        "00000000, a request of 0 bytes",
        "7fffffff, socket.request.max.bytes",
        "1603010200, speaks TLS",
        "474554202f, speaks HTTP",
        "505249202a, speaks gRPC",
        "0000000a 7777 0000 00000001 ffff, API with key 30583",
        "0000000a 0003 0063 00000001 ffff, Metadata v99",
        "0000000a 0000 0002 00000001 ffff, Produce v2",
        "0000000a 0003 0001 00000001 ffff, ends too soon",
        "0000000e 0003 0001 00000001 ffff 7fffffff, malformed",
        "00000010 0003 0001 00000001 ffff 00000001 7fff, claims 32767 bytes",
        "00000010 0003 000c 00000001 ffff ffffffffff01, varint does not end"
    })
    void badBytesCloseOnlyTheirConnectionWithOneLineAfterEarlierReplies(String hex, String reason) {
        try (Wire bad = cluster.connect(1)) {
            byte[] good = bad.expect(topic.produce(0, "kept"), 13);
            byte[] garbage = HexFormat.of().parseHex(hex.replace(" ", ""));

            bad.write(ByteBuffer.allocate(good.length + garbage.length)
                    .put(good)
                    .put(garbage)
                    .array());

            assertThat(Requests.only(bad.receive()).errorCode()).isZero();
            assertClosedFor(bad, reason);
        }
        assertOthersAreServed();
    }

    @Test
    void requestWithTooManyElementsIsRefused() {
        wire.send(new DeleteTopicsRequestData().setTopicNames(Collections.nCopies(200_000, "")), 5);

        assertClosedFor(wire, "more than 100000 fields");
    }

    @Test
    @Tag("full")
    void claimedLengthsTakeNoMemoryAndStalledSendersMakeWayForOthers() {
        List<Wire> stalled = new ArrayList<>();
        try {
            for (int i = 0; i < 20; i++) {
                stalled.add(cluster.connect(1));
                stalled.get(i).write(ByteBuffer.allocate(8).putInt(100 << 20).array());
            }
            assertOthersAreServed();
            assertThat(stalled)
                    .allSatisfy(sender -> assertThat(log.about(sender)).isEmpty());

            for (int i = 0; i < 20; i++) {
                try {
                    stalled.get(i).write(new byte[300_000]);
                } catch (UncheckedIOException resigned) {
                    assertThat(log.about(stalled.get(i))).isNotEmpty();
                }
            }

            TestCluster.until(() -> stalled.stream()
                            .filter(sender -> !log.about(sender).isEmpty())
                            .count()
                    >= 7);
            assertThat(stalled.stream().flatMap(sender -> log.about(sender).stream()))
                    .allMatch(line -> line.contains("queued.max.request.bytes"));
        } finally {
            stalled.forEach(Wire::close);
        }
        TestCluster.until(
                () -> stalled.stream().allMatch(sender -> log.about(sender).size() == 1));
        assertOthersAreServed();
    }

    @Test
    void clientThatDoesNotReadIsNotServedFurtherUntilItDoes() {
        for (int i = 0; i < 8; i++) {
            wire.call(topic.produce(0, "x".repeat(1_000_000)), 13);
        }
        try (Wire deaf = cluster.connect(1)) {
            for (int i = 0; i < 8; i++) {
                deaf.send(topic.fetch(readAt(0, 0)), 18);
            }
            deaf.send(topic.produce(1, "held back"), 13);

            FetchResponseData meanwhile = wire.call(topic.fetch(readAt(1, 0)).setMaxWaitMs(200), 18);
            assertThat(Requests.values(meanwhile)).isEmpty();

            for (int i = 0; i < 8; i++) {
                assertThat(Requests.values(deaf.<FetchResponseData>receive())).hasSize(8);
            }
            assertThat(Requests.only(deaf.receive()).errorCode()).isZero();
        }
    }

    @Test
    void connectionsAreLimitedInNumberAndInIdleTime(@TempDir Path dir) throws Exception {
        try (var few = TestCluster.start(dir.resolve("few"), 1, Map.of("max.connections", "2"))) {
            List<Wire> admitted = new ArrayList<>();
            TestCluster.until(() -> {
                Wire next = few.connect(1);
                next.call(ApiVersionsTest.hello(), 4);
                return admitted.add(next) && admitted.size() == 2;
            });
            try (Wire third = few.connect(1)) {
                assertClosedFor(third, "max.connections");
            }
            admitted.forEach(Wire::close);
        }
        try (var brief = TestCluster.start(dir.resolve("brief"), 1, Map.of("connections.max.idle.ms", "300"));
                Wire half = brief.connect(1)) {
            half.write(new byte[] {0, 0, 1});

            assertClosedFor(half, "connections.max.idle.ms");
        }
    }

    private void assertOthersAreServed() {
        assertThat(wire.errorOf(topic.produce(0, "x".repeat(100_000)), 13)).isEqualTo(Errors.NONE);
    }
}
