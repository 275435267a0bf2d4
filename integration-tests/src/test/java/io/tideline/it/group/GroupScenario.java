package io.tideline.it.group;

import io.tideline.client.Producer;
import io.tideline.it.fixture.TestCluster;
import io.tideline.it.fixture.TestTopic;
import io.tideline.server.routing.CoordinatorRouter;
import io.tideline.server.topic.InternalTopic;
import io.tideline.testing.Eventually;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Takes a group of each client through everything that can happen to one. They go side by side, on one topic and one
 * coordinator. After each event the live members must share the partitions and commit, no record may have been skipped,
 * and none read again that had been committed.
 */
final class GroupScenario {
    static final int PARTITIONS = 6;

    private static final int OFFSETS_PARTITIONS = 50;
    private static final int COORDINATING_PARTITION = 7;
    private static final Duration ROUND = Duration.ofSeconds(2);

    private interface Step {
        void take(WatchedGroup group) throws Exception;
    }

    private final TestCluster cluster;
    private final TestTopic topic;
    private final List<WatchedGroup> groups = new ArrayList<>();
    private long end;
    private Instant nextRound = Instant.MIN;

    GroupScenario(TestCluster cluster, Map<String, GroupClient> clients) {
        this.cluster = cluster;
        this.topic = cluster.createTopic(PARTITIONS);
        clients.forEach((name, client) -> groups.add(new WatchedGroup(idFor(name), client, topic)));
    }

    void run() throws Exception {
        try {
            inEach(WatchedGroup::addMember);
            settle();
            inEach(WatchedGroup::addMember);
            inEach(WatchedGroup::addMember);
            settle();
            inEach(group -> group.takeOldest().leave());
            settle();

            cluster.kill(new TestTopic(cluster, InternalTopic.OFFSETS.topicName()).leaderOf(COORDINATING_PARTITION));
            inEach(WatchedGroup::checkCommitsStand);
            inEach(group -> group.takeOldest().kill());
            settle();

            cluster.heal();
            cluster.kill(1, 2, 3);
            cluster.start(1, 2, 3);
            inEach(WatchedGroup::checkCommitsStand);
            inEach(WatchedGroup::addMember);
            settle();
        } finally {
            inEach(WatchedGroup::killAll);
        }
    }

    /** A round that meets a rebalance shows nothing, so there are rounds until one does not. */
    private void settle() throws Exception {
        nextRound = Instant.MIN;
        try (Producer producer = cluster.producer(Map.of())) {
            Eventually.check(() -> {
                if (Instant.now().isAfter(nextRound)) {
                    writeRound(producer);
                }
                inEach(group -> group.checkSettledAt(end));
            });
        }
        inEach(group -> group.audit(end));
    }

    private void writeRound(Producer producer) {
        TestTopic.sendAll(
                producer,
                IntStream.range(0, PARTITIONS).mapToObj(partition -> topic.record(partition, partition + ":" + end)));
        end++;
        // Ever longer, so that even a slow machine gets to commit between two.
        nextRound = Instant.now().plus(ROUND).plusMillis(100 * end);
    }

    private void inEach(Step step) throws Exception {
        for (WatchedGroup group : groups) {
            step.take(group);
        }
    }

    private String idFor(String client) {
        return IntStream.iterate(0, n -> n + 1)
                .mapToObj(n -> topic.name() + "-" + client + "-" + n)
                .filter(id -> CoordinatorRouter.partitionOf(id, OFFSETS_PARTITIONS) == COORDINATING_PARTITION)
                .findFirst()
                .orElseThrow();
    }
}
