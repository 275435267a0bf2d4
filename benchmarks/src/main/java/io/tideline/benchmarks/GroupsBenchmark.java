package io.tideline.benchmarks;

import com.google.common.collect.Lists;
import io.tideline.client.Admin;
import io.tideline.client.NewTopic;
import io.tideline.client.PartitionDescription;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

/** The benchmark of how long a consumer group waits for a rebalance, and for a new coordinator. */
@Command(
        name = "groups",
        description = "Measures how long a consumer group waits: for a rebalance, and for a new coordinator.")
final class GroupsBenchmark implements Callable<Integer> {
    private static final String TOPIC = "orders";
    private static final String OFFSETS_TOPIC = "__consumer_offsets";
    private static final int MEMBERS = 10;

    /** So that the eleventh member takes one partition from each of the ten. */
    private static final int PARTITIONS = MEMBERS * (MEMBERS + 1);

    private static final int JOINS = 21;
    private static final int GROUPS = 1_000;
    private static final int OFFSETS_PER_GROUP = 100;
    private static final int KILLS = 5;

    private final Console console = Console.ofThisProcess();

    @Mixin
    private final Workspace workspace = new Workspace();

    @Override
    public Integer call() throws IOException, InterruptedException {
        console.println(Workspace.machine());
        workspace.use("groups", files -> {
            try (var cluster = workspace.builder(files, Map.of()).start();
                    Admin admin = Admin.create(cluster.clientSettings(Map.of()))) {
                admin.createTopic(NewTopic.named(TOPIC).withPartitions(PARTITIONS));
                measureRebalances(cluster.clientSettings(Map.of("group.id", "billing")));
                measureTakeovers(cluster, admin);
            }
        });
        return 0;
    }

    private void measureRebalances(Map<String, String> memberSettings) throws IOException, InterruptedException {
        List<GroupMemberThread> members = Stream.generate(() -> new GroupMemberThread(memberSettings, TOPIC))
                .limit(MEMBERS)
                .toList();
        List<Long> joins = new ArrayList<>();
        List<Long> leaves = new ArrayList<>();
        try {
            awaitEvenSpread(members);
            for (int i = 0; i < JOINS; i++) {
                long start = System.nanoTime();
                try (var newcomer = new GroupMemberThread(memberSettings, TOPIC)) {
                    Await.until("a new member's partitions", () -> newcomer.partitionCount() == MEMBERS);
                    joins.add(newcomer.lastGainAt() - start);
                    start = System.nanoTime();
                }
                awaitEvenSpread(members);
                leaves.add(members.stream()
                                .mapToLong(GroupMemberThread::lastGainAt)
                                .max()
                                .orElseThrow()
                        - start);
            }
        } finally {
            members.forEach(GroupMemberThread::close);
        }
        report("A new member of a group of 10 has its partitions", joins);
        report("The others have them back after it closes", leaves);
    }

    private static void awaitEvenSpread(List<GroupMemberThread> members) throws InterruptedException {
        Await.until(
                "an even spread",
                () -> members.stream().allMatch(member -> member.partitionCount() == PARTITIONS / MEMBERS));
    }

    /** All the offsets are in partition 0 of the offsets topic, so one broker has to read every one before it answers. */
    private void measureTakeovers(LocalCluster cluster, Admin admin) throws IOException, InterruptedException {
        int partitions = admin.describeTopic(OFFSETS_TOPIC).partitions().size();
        List<String> groups = IntStream.iterate(0, i -> i + 1)
                .mapToObj(i -> "group-" + i)
                .filter(group -> group.hashCode() % partitions == 0 && group.hashCode() > 0)
                .limit(GROUPS)
                .toList();
        groups.forEach(group -> admin.setOffsets(group, offsetsOf(group)));
        long stored = firstOffsetsPartition(admin).offsets().orElseThrow().highWatermark();
        if (stored < GROUPS * OFFSETS_PER_GROUP) {
            throw new CommandFailure("Only %d records went to the partition that is measured.".formatted(stored));
        }
        List<Long> takeovers = new ArrayList<>();
        for (int i = 0; i < KILLS; i++) {
            Await.until("the cluster to settle", () -> isSettled(admin));
            int coordinator = firstOffsetsPartition(admin).leader().orElseThrow();
            long start = System.nanoTime();
            cluster.kill(coordinator);
            check(admin, groups.get(GROUPS - 1));
            takeovers.add(System.nanoTime() - start);
            cluster.start(coordinator);
        }
        Lists.partition(groups, GROUPS / 100).forEach(neighbours -> check(admin, neighbours.get(0)));
        report("A coordinator with 100,000 offsets answers after kill -9", takeovers);
    }

    private static PartitionDescription firstOffsetsPartition(Admin admin) {
        return admin.describeTopic(OFFSETS_TOPIC).partitions().get(0);
    }

    private static boolean isSettled(Admin admin) {
        return admin.listTopics().stream()
                .flatMap(topic -> topic.partitions().stream())
                .allMatch(partition ->
                        partition.isr().size() == partition.replicas().size());
    }

    private static void check(Admin admin, String group) {
        if (!admin.committedOffsets(group).equals(offsetsOf(group))) {
            throw new CommandFailure("Group '%s' has lost offsets.".formatted(group));
        }
    }

    private static Map<TopicPartition, Long> offsetsOf(String group) {
        return IntStream.range(0, OFFSETS_PER_GROUP)
                .boxed()
                .collect(Collectors.toMap(i -> new TopicPartition(TOPIC, i), i -> (long) group.hashCode() + i));
    }

    private void report(String what, List<Long> nanos) throws IOException {
        List<Long> millis =
                nanos.stream().map(TimeUnit.NANOSECONDS::toMillis).sorted().toList();
        console.println("%s: median %d ms, range %d to %d ms, %d trials"
                .formatted(
                        what,
                        millis.get(millis.size() / 2),
                        millis.get(0),
                        millis.get(millis.size() - 1),
                        millis.size()));
    }
}
