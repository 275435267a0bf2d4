package io.tideline.sim;

import io.tideline.coordinator.cluster.ThrottleResolver;
import io.tideline.coordinator.cluster.controller.AlterSettings;
import io.tideline.coordinator.cluster.controller.ReassignPartitions;
import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.coordinator.cluster.image.DecommissionState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.SettingsOwner;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.topic.TopicOperations;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/** An operator that reassigns the other workloads' partitions, changes reassignments midway, sets throttles, and drains brokers. */
final class OperatorWorkload implements Workload {
    private static final Invariant NOTHING_LEFT = new Invariant("a move leaves no log behind");
    private static final int MEAN_CALM_MS = 1_200;

    private final Scenario scenario;
    private final Reply<MetadataImage> counted = Reply.of(view -> this.accepted++, failure -> this.refused++);
    private SimCluster cluster;
    private Loop lane;
    private Loop.Timer nextOrder;
    private int accepted;
    private int refused;

    OperatorWorkload(Scenario scenario) {
        this.scenario = scenario;
    }

    @Override
    public void start(SimCluster started) {
        cluster = started;
        lane = cluster.scheduler().newLane();
        giveOrder();
    }

    /** The other workloads check the records. */
    @Override
    public void check() {}

    @Override
    public void windDown() {
        nextOrder.cancel();
    }

    @Override
    public boolean hasFinished() {
        return cluster.partitions().stream()
                .map(SimPartition::state)
                .allMatch(state ->
                        state.reassignment().isEmpty() && state.released().isEmpty());
    }

    @Override
    public void checkAtEnd() {
        for (SimPartition partition : cluster.partitions()) {
            PartitionState state = partition.state();
            for (SimBroker broker : cluster.brokers()) {
                if (!state.replicas().contains(broker.id())
                        && broker.process().logs().stored().containsKey(partition.name())) {
                    throw NOTHING_LEFT.broken("%s has %s, which is %s".formatted(broker, partition.name(), state));
                }
            }
        }
    }

    @Override
    public String progress() {
        return "%d orders accepted and %d refused".formatted(accepted, refused);
    }

    private void giveOrder() {
        cluster.stored()
                .controller()
                .map(controller -> cluster.broker(controller.id()))
                .filter(SimBroker::isRunning)
                .ifPresent(controller -> giveOrder(controller.core().topics()));
        nextOrder = lane.schedule(cluster.random().nextInt(2 * MEAN_CALM_MS), this::giveOrder);
    }

    private void giveOrder(TopicOperations topics) {
        SimPartition partition = cluster.pick(cluster.partitions());
        int broker = cluster.pick(cluster.brokers()).id();
        switch (cluster.random().nextInt(10)) {
            case 0 -> topics.withdraw(broker, Optional.of(DecommissionState.DRAINED), counted);
            case 1 -> topics.withdraw(broker, Optional.empty(), counted);
            case 2 -> move(topics, partition, partition.state().restingReplicas());
            case 3 -> throttleBroker(topics, broker);
            case 4 -> throttleTopic(topics, partition.name().topic());
            default -> move(topics, partition, someBrokers());
        }
    }

    private void move(TopicOperations topics, SimPartition partition, List<Integer> to) {
        OptionalLong rate = cluster.random().nextBoolean()
                ? OptionalLong.of(ReassignPartitions.MIN_BYTES_PER_SECOND)
                : OptionalLong.empty();
        topics.move(Map.of(partition.name(), to), rate, counted);
    }

    private void throttleBroker(TopicOperations topics, int broker) {
        String name = cluster.pick(List.of(ThrottleResolver.LEADER_RATE, ThrottleResolver.FOLLOWER_RATE))
                .name();
        long rate = ReassignPartitions.MIN_BYTES_PER_SECOND << cluster.random().nextInt(4);
        topics.alterSettings(
                new AlterSettings(SettingsOwner.broker(broker), Map.of(name, Long.toString(rate)), Set.of()), counted);
    }

    private void throttleTopic(TopicOperations topics, String topic) {
        String replicas = cluster.pick(List.of("*", "*", ""));
        topics.alter(
                topic,
                Map.of(
                        TopicSettings.LEADER_THROTTLED.name(),
                        replicas,
                        TopicSettings.FOLLOWER_THROTTLED.name(),
                        replicas),
                Set.of(),
                counted);
    }

    /** Picks at least min ISR brokers. Fewer would weaken the guarantee that the faults in progress rely on. */
    private List<Integer> someBrokers() {
        List<SimBroker> left = new ArrayList<>(cluster.brokers());
        List<Integer> chosen = new ArrayList<>();
        for (int count = cluster.random().nextInt(scenario.minInSync(), scenario.replicas() + 1); count > 0; count--) {
            chosen.add(left.remove(cluster.random().nextInt(left.size())).id());
        }
        return chosen;
    }
}
