package io.tideline.it.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.it.fixture.TestTopic;
import io.tideline.it.group.GroupClient.Member;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** One group of a {@link GroupScenario}, and what its members have read. A record's value is "partition:offset". */
final class WatchedGroup {
    private final String id;
    private final GroupClient client;
    private final TestTopic topic;
    private final List<Member> live = new ArrayList<>();
    private final Map<Member, Integer> examined = new LinkedHashMap<>();
    private final Set<String> read = new HashSet<>();
    /** The group has been seen to have this offset in every partition. */
    private long committed;

    WatchedGroup(String id, GroupClient client, TestTopic topic) {
        this.id = id;
        this.client = client;
        this.topic = topic;
    }

    void addMember() throws Exception {
        Member member = client.join(id, topic);
        live.add(member);
        examined.put(member, 0);
    }

    Member takeOldest() {
        return live.remove(0);
    }

    void killAll() throws Exception {
        for (Member member : examined.keySet()) {
            member.kill();
        }
    }

    /** Fails with an {@link AssertionError} until the members have shared the last round, and committed it. */
    void checkSettledAt(long end) throws Exception {
        List<String> lastRound = new ArrayList<>();
        for (Member member : live) {
            List<String> share = member.values().stream()
                    .filter(value -> offsetOf(value) == end - 1)
                    .toList();
            assertThat(share).as("a share of the last round in %s", id).isNotEmpty();
            lastRound.addAll(share);
        }
        assertThat(lastRound)
                .as("the last round in %s", id)
                .hasSize(GroupScenario.PARTITIONS)
                .doesNotHaveDuplicates();
        assertThat(offsets())
                .as("the offsets of %s", id)
                .hasSize(GroupScenario.PARTITIONS)
                .containsOnly(end);
    }

    /** For a group that has settled at {@code end}. */
    void audit(long end) throws Exception {
        for (Map.Entry<Member, Integer> member : examined.entrySet()) {
            List<String> values = member.getKey().values();
            assertThat(values.subList(member.getValue(), values.size()))
                    .as("what %s has read since it committed %d", id, committed)
                    .noneMatch(value -> offsetOf(value) < committed);
            read.addAll(values);
            member.setValue(values.size());
        }
        assertThat(read).as("all that %s has read", id).hasSize((int) end * GroupScenario.PARTITIONS);
        committed = end;
    }

    void checkCommitsStand() {
        assertThat(offsets())
                .as("the offsets of %s", id)
                .hasSize(GroupScenario.PARTITIONS)
                .containsOnly(committed);
    }

    private List<Long> offsets() {
        return List.copyOf(topic.cluster().admin().committedOffsets(id).values());
    }

    private static long offsetOf(String value) {
        return Long.parseLong(value.substring(value.indexOf(':') + 1));
    }
}
