package io.tideline.server;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.model.Address;
import io.tideline.server.memory.MemoryPlan;
import io.tideline.server.platform.BrokerConfig;
import io.tideline.settings.SettingException;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BrokerSettingsTest {
    @Test
    void listenersAreOnLoopbackUntilToldOtherwise() {
        assertThat(configOf(Map.of()).advertised().values())
                .extracting(Address::host)
                .containsOnly("127.0.0.1");
    }

    @Test
    void advertisedAddressReplacesOnlyItsOwnListener() {
        BrokerConfig config = configOf(Map.of(
                "listeners", "GRPC://0.0.0.0:9192, plaintext://127.0.0.1:9092, HTTP://:9292",
                "advertised.listeners", "GRPC://broker1:19192"));

        assertThat(config.advertised())
                .isEqualTo(Map.of("GRPC", new Address("broker1", 19192), "PLAINTEXT", new Address("127.0.0.1", 9092)));
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            listeners            | 127.0.0.1:9192                | expected NAME://host:port
            listeners            | PLAINTEXT://127.0.0.1:9092    | needs an entry GRPC://
            listeners            | GRPC://a:1,GRPC://b:2         | names GRPC twice
            listeners            | GRPC://0.0.0.0:9192           | Name this machine in advertised.listeners
            advertised.listeners | OUTSIDE://a:1                 | which listeners does not
            zookeeper.connect    | a:2181,,b:2181                | expected host:port
            min.insync.replica   | 2                             | Did you mean 'min.insync.replicas'
            segment.bytes        | 2048                          | Did you mean 'log.segment.bytes'
            """)
    void mistakeIsNamed(String name, String value, String message) {
        assertThatThrownBy(() -> configOf(Map.of(name, value)))
                .isInstanceOf(SettingException.class)
                .hasMessageContaining(message);
    }

    private static BrokerConfig configOf(Map<String, String> overrides) {
        Map<String, String> given = new HashMap<>(Map.of("broker.id", "1"));
        given.putAll(overrides);
        return BrokerSettings.toConfig(BrokerSettings.SET.parse(given), MemoryPlan.ofThisJvm());
    }
}
