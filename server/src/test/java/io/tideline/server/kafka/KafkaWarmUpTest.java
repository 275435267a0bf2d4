package io.tideline.server.kafka;

import static io.tideline.server.kafka.Requests.readAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.model.Address;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class KafkaWarmUpTest extends OneBroker {
    @Test
    void brokerAnswersThemAllAndStoresTheRecord() throws IOException {
        KafkaWarmUp.sendSampleRequests(new Address("127.0.0.1", cluster.ports(1).kafka()), topic.topic(), 2);

        assertThat(wire.values(topic.fetch(readAt(1, 0)), 18)).hasSize(1);
    }
}
