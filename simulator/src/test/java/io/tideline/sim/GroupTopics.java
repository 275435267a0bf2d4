package io.tideline.sim;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.server.topic.TopicOperations;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The topics that the groups subscribe to: one that gains partitions, and one that is deleted and created again. */
final class GroupTopics {
    private static final String GROWING = "growing";
    private static final String FLEETING = "fleeting";

    private static final int MOST_PARTITIONS = 5;

    private final SimCluster cluster;
    private final Scenario scenario;
    private final Map<String, String> settings;
    private final TopicId growing;
    private final List<String> names;
    private final Set<TopicId> deleted = new HashSet<>();

    GroupTopics(SimCluster cluster, Scenario scenario) {
        this.cluster = cluster;
        this.scenario = scenario;
        this.settings = Map.of("min.insync.replicas", Integer.toString(scenario.minInSync()));
        this.growing = cluster.createTopic(GROWING, 3, scenario.replicas(), settings)
                .topic(GROWING)
                .id();
        this.names = List.of(GROWING, FLEETING);
    }

    private GroupTopics(GroupTopics all, List<String> names) {
        this.cluster = all.cluster;
        this.scenario = all.scenario;
        this.settings = all.settings;
        this.growing = all.growing;
        this.names = names;
    }

    /** The one topic that keeps its id, for members that know partitions only by name. */
    GroupTopics onlyGrowing() {
        return new GroupTopics(this, List.of(GROWING));
    }

    List<String> names() {
        return names;
    }

    TopicIdPartition growingPartition(int index) {
        return new TopicIdPartition(growing, index);
    }

    /** Asks some broker for a change, which happens only if that is the controller and can make it. */
    void stir() {
        SimBroker broker = cluster.pick(cluster.brokers());
        if (!broker.isRunning() || broker.isPaused()) {
            return;
        }
        TopicOperations topics = broker.core().topics();
        Map<String, TopicImage> stored = cluster.stored().topics();
        if (cluster.random().nextInt(3) == 0) {
            topics.growTo(
                    GROWING,
                    Math.min(MOST_PARTITIONS, stored.get(GROWING).partitions().size() + 1),
                    List.of(),
                    new Outcome<>());
        } else if (stored.containsKey(FLEETING)) {
            TopicId id = stored.get(FLEETING).id();
            topics.delete(FLEETING, Reply.of(done -> deleted.add(id), refused -> {}));
        } else {
            topics.create(
                    new TopicOperations.NewTopic(
                            FLEETING, OptionalInt.of(1), OptionalInt.of(scenario.replicas()), settings),
                    new Outcome<>());
        }
    }

    /** Returns the partitions that ZooKeeper holds at this instant, in order. */
    List<TopicIdPartition> partitions() {
        Map<String, TopicImage> stored = cluster.stored().topics();
        return names.stream()
                .flatMap(name -> Stream.ofNullable(stored.get(name)))
                .flatMap(topic -> IntStream.range(0, topic.partitions().size())
                        .mapToObj(n -> new TopicIdPartition(topic.id(), n)))
                .sorted()
                .toList();
    }

    /** A deletion that ZooKeeper and every broker lose at once is undone, but the topic's offsets may already be gone. */
    boolean keepsOffsetsOf(TopicIdPartition partition) {
        return partitions().contains(partition) && !deleted.contains(partition.topic());
    }

    PartitionName nameOf(TopicIdPartition partition) {
        return new PartitionName(partition.topic().equals(growing) ? GROWING : FLEETING, partition.partition());
    }
}
