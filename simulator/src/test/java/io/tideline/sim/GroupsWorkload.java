package io.tideline.sim;

import io.tideline.loop.Loop;
import io.tideline.server.topic.InternalTopic;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** A group of each protocol and one of both, whose members come and go while their topics change and their log is compacted. */
final class GroupsWorkload implements Workload {
    static final int OFFSETS_PARTITIONS = 1;
    static final int SESSION_MS = 3_000;

    private static final Invariant SETTLES = new Invariant("a group settles once faults stop");
    private static final long SETTLE_LIMIT_MS = 120_000;
    private static final int MEAN_CALM_MS = 700;

    private final Scenario scenario;
    private SimCluster cluster;
    private GroupTopics topics;
    private List<SimGroup> groups = List.of();
    private Loop lane;
    private Loop.Timer nextStir;
    private long settleByMs;

    GroupsWorkload(Scenario scenario) {
        this.scenario = scenario;
    }

    @Override
    public Map<String, String> brokerSettings() {
        return Map.of(
                "offsets.topic.num.partitions", Integer.toString(OFFSETS_PARTITIONS),
                "offsets.topic.replication.factor", Integer.toString(scenario.replicas()),
                "group.consumer.session.timeout.ms", Integer.toString(SESSION_MS),
                "group.consumer.heartbeat.interval.ms", Integer.toString(AssignedMember.HEARTBEAT_MS),
                "group.min.session.timeout.ms", Integer.toString(SESSION_MS),
                "group.initial.rebalance.delay.ms", "100");
    }

    @Override
    public void start(SimCluster started) {
        cluster = started;
        createOffsetsTopic();
        topics = new GroupTopics(cluster, scenario);
        cluster.runFor(100);
        groups = List.of(
                new SimGroup(cluster, "assigned", topics, this::newAssignedMember),
                new SimGroup(cluster, "classic", topics, ClassicMember::new),
                new SimGroup(cluster, "mixed", topics.onlyGrowing(), this::newMemberOfEitherProtocol));
        for (SimGroup group : groups) {
            group.addMember();
            group.addMember();
        }
        lane = cluster.scheduler().newLane();
        stir();
    }

    /** The groups' checkers see each answer as it is given. */
    @Override
    public void check() {}

    @Override
    public void windDown() {
        nextStir.cancel();
        groups.forEach(SimGroup::calmDown);
        settleByMs = cluster.nowMs() + SETTLE_LIMIT_MS;
    }

    @Override
    public boolean hasFinished() {
        boolean settled = groups.stream().allMatch(SimGroup::hasSettled);
        if (!settled && cluster.nowMs() > settleByMs) {
            throw SETTLES.broken(progress() + " in " + cluster.stored());
        }
        return settled;
    }

    /** A member that joins now reads each offset from whatever the faults have left. */
    @Override
    public void checkAtEnd() {
        groups.forEach(SimGroup::addMember);
        settleByMs = cluster.nowMs() + SETTLE_LIMIT_MS;
        do {
            cluster.runFor(200);
        } while (!hasFinished());
    }

    @Override
    public String progress() {
        return groups.toString();
    }

    private void createOffsetsTopic() {
        String name = cluster.createTopic(InternalTopic.OFFSETS).name().topic();
        Map<String, String> settings = Map.of(
                "segment.bytes", Integer.toString(scenario.segmentBytes()),
                "min.insync.replicas", Integer.toString(scenario.minInSync()));
        cluster.apply((admin, reply) -> admin.alter(name, settings, Set.of(), reply));
    }

    private GroupMember newAssignedMember(SimGroup group, String id) {
        AssignedMember.Style style = cluster.pick(List.of(AssignedMember.Style.values()));
        boolean taken = style == AssignedMember.Style.STATIC && group.hasMemberNamed(AssignedMember.INSTANCE);
        return new AssignedMember(group, id, taken ? AssignedMember.Style.NATIVE : style);
    }

    private GroupMember newMemberOfEitherProtocol(SimGroup group, String id) {
        return cluster.random().nextInt(3) == 0
                ? newAssignedMember(group, id)
                : new ClassicConsumer(group, id, cluster.random().nextBoolean());
    }

    private void stir() {
        if (cluster.random().nextInt(4) == 0) {
            topics.stir();
        } else {
            cluster.pick(groups).stir();
        }
        nextStir = lane.schedule(cluster.random().nextInt(2 * MEAN_CALM_MS), this::stir);
    }
}
