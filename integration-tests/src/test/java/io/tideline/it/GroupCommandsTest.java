package io.tideline.it;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.ObjectArrays;
import com.google.gson.JsonObject;
import io.tideline.client.Consumer;
import io.tideline.client.GroupDescription;
import io.tideline.client.Producer;
import io.tideline.client.RebalanceListener;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.it.fixture.Command;
import io.tideline.it.fixture.SharedClusterTestBase;
import io.tideline.it.fixture.TestTopic;
import io.tideline.testing.Eventually;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

@Tag("full")
class GroupCommandsTest extends SharedClusterTestBase {
    private TestTopic topic;
    private String group;

    @BeforeEach
    void createTopic() {
        topic = cluster.createTopic(2);
        group = "readers-of-" + topic.name();
    }

    @Test
    void everyWayOfStoppingLeavesTheNextRunWhereThisOneEnded() throws Exception {
        topic.write("a", "b", "c", "d", "e");

        assertThat(consume("-n", 2).result()).isEqualTo("a\nb\n");
        assertThat(consume("-p", 0, "-n", 1, "-o", "end").result()).isEqualTo("c\n");
        try (Command waiting = consume()) {
            Eventually.get(waiting::output, "d\ne\n"::equals);
            consume("-p", 0).failsWith(1, "has members");
            waiting.handle().destroy();
            waiting.succeeds();
        }
        assertThat(cluster.admin().describeGroup(group).members()).isEmpty();
        topic.write("f");

        assertThat(consume("--exit").result()).isEqualTo("f\n");
        assertThat(cluster.admin().committedOffsets(group))
                .isEqualTo(Map.of(topic.partition(0), 6L, topic.partition(1), 0L));
    }

    @Test
    void whatStandardOutputRefusedIsNotCommitted() throws Exception {
        Process consume = Command.builder(
                        directory, "--bootstrap=" + cluster.grpcServers(), "consume", topic.name(), "-g", group)
                .start();
        try {
            consume.getInputStream().close();
            Eventually.check(
                    () -> assertThat(cluster.admin().committedOffsets(group)).hasSize(2));

            topic.write("a", "b");

            Eventually.get(consume::isAlive, alive -> !alive);
        } finally {
            consume.destroyForcibly();
        }

        assertThat(cluster.admin().committedOffsets(group)).containsEntry(topic.partition(0), 0L);
    }

    @Test
    void describeShowsLagAndResetPreviewsUntilToldAndSparesALiveGroup() throws Exception {
        long anHourAgo = System.currentTimeMillis() - 3_600_000;
        try (Producer producer = cluster.producer(Map.of())) {
            producer.send(topic.record(0, "read").withTimestamp(anHourAgo - 3_600_000));
            producer.send(topic.record(0, "unread").withTimestamp(anHourAgo));
            producer.send(topic.record(0, "new"));
        }
        Object[] reset = {"group", "reset", group, "-t", topic.name(), "-o", "@-90m"};

        assertThat(tideline(reset).result()).containsPattern(topic.name() + " +0 +- +1");
        assertThat(cluster.admin().committedOffsets(group)).isEmpty();
        tideline(ObjectArrays.concat(reset, "--execute")).succeeds();

        try (Consumer member =
                cluster.consumer(Map.of("group.id", group, "client.id", "slow", "max.poll.records", "1"))) {
            member.subscribe(List.of(topic.name()), new RebalanceListener() {
                @Override
                public void onAssigned(Set<TopicPartition> partitions) {
                    member.pause(partitions);
                }
            });
            Eventually.check(() -> {
                member.poll(Duration.ZERO);
                assertThat(member.assignment()).hasSize(2);
            });
            JsonObject described =
                    tideline("group", "describe", group, "--format", "json").jsonResult();
            JsonObject behind = described.getAsJsonArray("partitions").get(0).getAsJsonObject();

            assertThat(described.get("members").toString())
                    .contains("\"clientId\":\"slow\"", behind.get("member").toString());
            assertThat(behind.toString()).contains("\"offset\":1,\"endOffset\":3,\"lag\":2,");
            assertThat(behind.get("lagSeconds").getAsDouble()).isBetween(3_600.0, 4_000.0);
            assertThat(described.getAsJsonArray("partitions").get(1).toString())
                    .contains("\"lag\":0,\"lagSeconds\":0.000");
            tideline(reset).failsWith(1, "1 member");
            assertRefused(() -> cluster.admin().setOffsets(group, Map.of(topic.partition(0), 0L)));
            assertRefused(() -> cluster.admin().deleteGroup(group));
        }

        assertThat(tideline("group", "list").result()).containsPattern(group + " +empty +consumer +0");
        tideline("group", "delete", group).succeeds();
        assertThat(cluster.admin().listGroups())
                .extracting(GroupDescription::name)
                .doesNotContain(group);
        assertThat(tideline("topic", "list").result()).contains(topic.name()).doesNotContain("__consumer_offsets");
    }

    private static void assertRefused(ThrowingCallable change) {
        assertThatThrownBy(change)
                .isInstanceOfSatisfying(
                        TidelineException.class,
                        e -> assertThat(e.code()).isEqualTo(TidelineException.Code.GROUP_NOT_EMPTY));
    }

    private Command consume(Object... options) throws IOException {
        return tideline(
                ObjectArrays.concat(new Object[] {"consume", topic.name(), "-g", group}, options, Object.class));
    }
}
