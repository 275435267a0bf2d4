package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import io.tideline.server.topic.TopicAuditLog;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.slf4j.LoggerFactory;

@Tag("full")
class ClientIdTest extends OneBroker {
    private final Logger audit = (Logger) LoggerFactory.getLogger(TopicAuditLog.class);

    @AfterEach
    void restoreLevel() {
        audit.setLevel(null);
    }

    @Test
    void eachRequestOfAConnectionIsLoggedWithItsOwnClientId() {
        audit.setLevel(Level.INFO);
        for (String id : List.of("billing", "shipping")) {
            wire.useClientId(id);
            wire.call(Requests.creation("of-" + id, Map.of()).setTimeoutMs(30_000), 7);

            assertThat(log.about("created topic 'of-" + id))
                    .singleElement()
                    .asString()
                    .contains("client id \"" + id + "\"");
        }
    }
}
