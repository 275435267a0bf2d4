package io.tideline.it.group;

import io.tideline.it.fixture.OwnClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.it.kafka.Programs;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class GroupClientsTest extends OwnClusterTestBase {
    @Test
    void groupsShareATopicAndResumeFromTheirCommitsWhateverIsKilled() throws Exception {
        Map<String, GroupClient> clients = new LinkedHashMap<>();
        clients.put("java-classic", GroupClientsTest::classicJava);
        clients.put(
                "java-consumer", (group, topic) -> new KafkaMember(group, topic, Map.of("group.protocol", "consumer")));
        clients.put("kcat", this::kcat);
        clients.put("kafkajs", this::kafkaJs);

        // Under the consumer protocol it is the broker that sets these.
        Map<String, String> settings = Map.of(
                "group.consumer.session.timeout.ms",
                String.valueOf(GroupClient.SESSION_MS),
                "group.consumer.heartbeat.interval.ms",
                "300");
        startCluster(3, settings);
        new GroupScenario(cluster, clients).run();
    }

    private static GroupClient.Member classicJava(String group, TestTopic topic) {
        return new KafkaMember(
                group,
                topic,
                Map.of(
                        "group.protocol",
                        "classic",
                        "session.timeout.ms",
                        GroupClient.SESSION_MS,
                        "heartbeat.interval.ms",
                        300));
    }

    private GroupClient.Member kcat(String group, TestTopic topic) throws IOException {
        String arguments =
                "-b %s -u -E -q -X auto.offset.reset=earliest -X auto.commit.interval.ms=100 -X session.timeout.ms=%d -X heartbeat.interval.ms=300 -X reconnect.backoff.max.ms=500 -G %s %s"
                        .formatted(topic.cluster().bootstrapServers(), GroupClient.SESSION_MS, group, topic.name());
        return new ProcessMember(Programs.kcat(directory, arguments));
    }

    private GroupClient.Member kafkaJs(String group, TestTopic topic) throws IOException {
        Path script = Programs.source("kafkajs/consume.js");
        return new ProcessMember(Programs.nodeWithKafkaJs(
                directory, script, topic.cluster().bootstrapServers(), topic.name(), group, GroupClient.SESSION_MS));
    }
}
