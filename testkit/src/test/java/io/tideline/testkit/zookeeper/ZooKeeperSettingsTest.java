package io.tideline.testkit.zookeeper;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.Map;
import org.junit.jupiter.api.Test;

class ZooKeeperSettingsTest {
    @Test
    void defaultsToLoopbackAndQuickTicks() {
        var settings = ZooKeeperSettings.parse(Map.of("dataDir", "/zk", "myid", "2", "server.2", "b:2888:3888"));

        assertThat(settings.toProperties())
                .containsEntry("clientPortAddress", "127.0.0.1")
                .containsEntry("tickTime", "200")
                .containsEntry("admin.enableServer", "false")
                .containsEntry("server.2", "b:2888:3888")
                .containsKeys("maxSessionTimeout", "autopurge.purgeInterval")
                .doesNotContainKey("myid");
    }

    @Test
    void aSecurePortReplacesThePlainOneAndLendsItsFilesToTheQuorum() {
        var settings = ZooKeeperSettings.parse(Map.of(
                "dataDir",
                "/zk",
                "clientPortAddress",
                "10.0.0.1",
                "secureClientPort",
                "2281",
                "sslQuorum",
                "true",
                "ssl.keyStore.location",
                "tls.crt",
                "ssl.key.location",
                "tls.key",
                "ssl.trustStore.location",
                "ca.crt"));

        assertThat(settings.toProperties())
                .containsEntry("secureClientPortAddress", "10.0.0.1")
                .doesNotContainKeys("clientPort", "clientPortAddress");
        assertThat(settings.quorumFiles()).isPresent().isEqualTo(settings.clientPortFiles());
    }

    @Test
    void neverLetsPublicAuthoritiesVouchForAClientOrAMember() {
        Map.of("secureClientPort", "2281", "sslQuorum", "true")
                .forEach((name, value) -> assertThatThrownBy(() -> ZooKeeperSettings.parse(
                                Map.of("dataDir", "/zk", "ssl.keyStore.location", "tls.pem", name, value)))
                        .hasMessageContaining("ssl.trustStore.location"));
    }

    @Test
    void refusesCertificatesThatNoPortWouldUse() {
        assertThatThrownBy(() -> ZooKeeperSettings.parse(Map.of("dataDir", "/zk", "ssl.keyStore.location", "tls.pem")))
                .hasMessageContaining("secureClientPort");
    }

    @Test
    void catchesAMistypedName() {
        assertThatThrownBy(() -> ZooKeeperSettings.parse(Map.of("datadir", "/zk")))
                .hasMessageContaining("Did you mean 'dataDir'?");
    }
}
