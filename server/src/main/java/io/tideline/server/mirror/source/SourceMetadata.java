package io.tideline.server.mirror.source;

import io.tideline.model.Address;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.IntStream;

/**
 * The brokers and topics of a source.
 *
 * @param brokers those that are alive
 */
public record SourceMetadata(String clusterId, Map<Integer, Address> brokers, Map<String, Topic> topics) {
    public static final int NO_LEADER = -1;
    /** The id of every topic of a Kafka before 2.8. */
    public static final TopicId NO_TOPIC_ID = new TopicId(0, 0);

    /** @param partitions by number */
    public record Topic(String name, TopicId id, boolean internal, List<Partition> partitions) {
        public List<PartitionName> partitionNames() {
            return IntStream.range(0, partitions.size())
                    .mapToObj(number -> new PartitionName(name, number))
                    .toList();
        }
    }

    /** @param leader a broker's id, or {@link #NO_LEADER} */
    public record Partition(int leader, int leaderEpoch, int replicas) {}

    public Optional<Partition> partition(PartitionName name) {
        return Optional.ofNullable(topics.get(name.topic()))
                .filter(topic -> name.partition() < topic.partitions().size())
                .map(topic -> topic.partitions().get(name.partition()));
    }
}
