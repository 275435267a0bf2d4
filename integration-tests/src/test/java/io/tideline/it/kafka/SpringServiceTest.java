package io.tideline.it.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A Spring Boot service declares its topic at start, and runs on without it if the cluster refuses a setting. */
@Tag("full")
class SpringServiceTest extends SharedClusterTestBase {
    @Test
    void declaresAZstdTopicAndHearsWhatItSends() throws Exception {
        var topic = new TestTopic(cluster, "spring-orders");
        try (Command service = Command.start(Programs.java(
                directory,
                List.of("spring"),
                Programs.source("spring/OrderService.java"),
                "--spring.kafka.bootstrap-servers=" + cluster.bootstrapServers()))) {
            service.type("placed\npaid\n");
            Eventually.check(() -> assertThat(service.output())
                    .as("the service, whose stderr is: %s", service.errors())
                    .containsSubsequence("heard placed", "heard paid"));
            service.succeeds();
        }

        assertThat(topic.values(0)).containsExactly("placed", "paid");
        assertThat(topic.storedCodecs()).containsOnly("zstd");
    }
}
