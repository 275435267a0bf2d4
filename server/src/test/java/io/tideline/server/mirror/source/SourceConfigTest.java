package io.tideline.server.mirror.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.security.Credentials;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceConfigTest {
    private static final List<Address> SOURCE = List.of(new Address("127.0.0.1", 9092));
    private static final String SECRET = "s3cr\"et";
    private static final String LOGIN =
            "org.apache.kafka.common.security.scram.ScramLoginModule required username=\"mirror\" password=\"s3cr\\\"et\";";

    @Test
    void fileOfKafkasToolsBecomesANameAndAPassword() {
        SourceConfig config = SourceConfigFile.resolve(
                SOURCE,
                file(Map.of(
                        "acks",
                        "all",
                        "metric.reporters",
                        "com.example.Reporter",
                        "ssl.truststore.location",
                        "/unused")));

        assertThat(config.login()).contains(new Credentials("mirror", SECRET));
        assertThat(config.settings())
                .containsOnlyKeys("security.protocol", "sasl.mechanism", "sasl.username", "sasl.password");
        assertThat(config).hasToString("127.0.0.1:9092");
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            security.protocol | TLS | security.protocol must be
            sasl.mechanism | GSSAPI | PLAIN, SCRAM-SHA-256 or SCRAM-SHA-512
            sasl.jaas.config | com.example.LoginModule required password="s3cr"; | PlainLoginModule or ScramLoginModule
            sasl.jaas.config | org.apache.kafka.common.security.plain.PlainLoginModule required password="s3cr"; | needs a username
            config.providers | file | loads no classes
            sasl.client.callback.handler.class | com.example.Handler | loads no classes
            """)
    void whatCannotBeFollowedIsNamedWithoutSecrets(String name, String value, String cause) {
        assertThatThrownBy(() -> SourceConfigFile.resolve(SOURCE, file(Map.of(name, value))))
                .hasMessageContaining(cause)
                .hasMessageNotContaining("s3cr");
    }

    @Test
    void missingStoreIsNamed(@TempDir Path directory) {
        String store = directory.resolve("trust.jks").toString();
        assertThatThrownBy(() -> SourceConfigFile.resolve(
                        SOURCE, Map.of("security.protocol", "SSL", "ssl.truststore.location", store)))
                .isInstanceOf(ApiException.class)
                .hasMessage("There is no file " + store + ".");
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ssl.truststore.location",
                "ssl.keystore.location",
                "ssl.key.location",
                "sasl.jaas.config",
                "config.providers",
                "metric.reporters",
                "sasl.oauthbearer.token.endpoint.url"
            })
    void brokerTakesNoSettingThatNamesAFileAClassOrAUrl(String name) {
        assertThatThrownBy(() -> new SourceConfig(SOURCE, Map.of("security.protocol", "SSL", name, SECRET)))
                .hasMessage("A broker does not take the setting " + name + " for a source.");
    }

    private static Map<String, String> file(Map<String, String> changes) {
        Map<String, String> file = new HashMap<>(Map.of(
                "security.protocol", "sasl_plaintext ", "sasl.mechanism", "SCRAM-SHA-512", "sasl.jaas.config", LOGIN));
        file.putAll(changes);
        return file;
    }
}
