package io.tideline.testkit.local;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.Admin;
import io.tideline.client.NewTopic;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class LocalClusterTest {
    @Test
    void aBrokerInThisJvmRestartsWithItsDataAndNeedsProxiesForFaults(@TempDir Path directory) throws Exception {
        try (var cluster =
                        LocalCluster.builder(directory).brokers(1).inThisJvm().start();
                Admin admin = Admin.create(cluster.clientSettings(Map.of()))) {
            admin.createTopic(NewTopic.named("orders").withPartitions(1));
            assertThat(append(cluster)).isZero();

            assertThatThrownBy(() -> cluster.kill(1)).hasMessageContaining("behind proxies");
            assertThatThrownBy(() -> cluster.pause(1)).hasMessageContaining("behind proxies");
            assertThatThrownBy(cluster::links).hasMessageContaining("proxied");
            assertThat(cluster.stop(1)).isZero();
            cluster.start(1);

            assertThat(append(cluster)).isOne();
        }
    }

    private static long append(LocalCluster cluster) {
        try (Producer producer = Producer.create(cluster.clientSettings(Map.of()))) {
            return producer.send(ProducerRecord.of("orders", new byte[1]))
                    .join()
                    .offset()
                    .orElseThrow();
        }
    }
}
