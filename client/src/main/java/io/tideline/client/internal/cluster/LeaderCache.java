package io.tideline.client.internal.cluster;

import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.Leader;
import io.tideline.v1.PartitionMetadata;
import io.tideline.v1.TopicMetadata;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** The client's cache of partition leaders, merged by leader epoch from brokers that may be stale. It does no I/O. */
public final class LeaderCache {
    /** A leader hint (KIP-951) expires: it has no topic id, so its higher epoch may be that of a deleted topic. */
    private static final long HINT_TTL_NANOS = TimeUnit.SECONDS.toNanos(2);

    private record Hint(Leader leader, long at) {}

    private static final class Topic {
        final String id;
        final @Nullable String previousId;
        final List<PartitionMetadata> partitions;
        final Map<Integer, Hint> hints = new HashMap<>();

        Topic(TopicMetadata metadata, @Nullable String previousId) {
            this.id = metadata.getId();
            this.previousId = previousId;
            this.partitions = new ArrayList<>(metadata.getPartitionsList());
        }
    }

    private final Map<String, Topic> topics = new HashMap<>();
    private final Map<String, Long> unconfirmedSince = new HashMap<>();

    /** Merges a topic's metadata. Once the topic is certainly unusable, forgets it and returns the reason. */
    Optional<ApiException> update(TopicMetadata metadata, long now) {
        String name = metadata.getName();
        Topic known = topics.get(name);
        boolean mayBeStale = metadata.hasError()
                ? metadata.getError().getCode() == ErrorCode.UNKNOWN_TOPIC_OR_PARTITION
                : known != null && metadata.getId().equals(known.previousId);
        if (mayBeStale
                && now - unconfirmedSince.computeIfAbsent(name, n -> now) < ClientErrors.NEW_TOPIC_GRACE.toNanos()) {
            return Optional.empty();
        }
        unconfirmedSince.remove(name);
        if (metadata.hasError()) {
            topics.remove(name);
            return Optional.of(new ApiException(metadata.getError()));
        }
        if (known != null && known.id.equals(metadata.getId())) {
            merge(known, metadata, now);
        } else {
            topics.put(name, new Topic(metadata, known == null ? null : known.id));
        }
        return Optional.empty();
    }

    private static void merge(Topic known, TopicMetadata metadata, long now) {
        for (int i = 0; i < metadata.getPartitionsCount(); i++) {
            PartitionMetadata reported = metadata.getPartitions(i);
            if (i == known.partitions.size()) {
                known.partitions.add(reported);
            } else if (reported.getLeaderEpoch() >= known.partitions.get(i).getLeaderEpoch()) {
                known.partitions.set(i, reported);
            }
            Hint hint = known.hints.get(i);
            if (hint != null
                    && (hint.leader.getEpoch() <= reported.getLeaderEpoch() || now - hint.at > HINT_TTL_NANOS)) {
                known.hints.remove(i);
            }
        }
    }

    /** Records the leader that an error response named. Returns whether its epoch is newer than the known one. */
    boolean hint(PartitionName partition, Leader leader, long now) {
        Topic topic = topics.get(partition.topic());
        if (topic == null || partition.partition() >= topic.partitions.size()) {
            return false;
        }
        Hint earlier = topic.hints.get(partition.partition());
        int knownEpoch = earlier == null
                ? topic.partitions.get(partition.partition()).getLeaderEpoch()
                : earlier.leader.getEpoch();
        if (leader.getEpoch() <= knownEpoch) {
            return false;
        }
        topic.hints.put(partition.partition(), new Hint(leader, now));
        return true;
    }

    /** Whether a broker has reported a topic as unknown, or under its previous id, and that is not yet confirmed. */
    boolean hasUnconfirmed() {
        return !unconfirmedSince.isEmpty();
    }

    void forget(String topic) {
        topics.remove(topic);
        unconfirmedSince.remove(topic);
    }

    /** The leader's broker id, or null if there is none or the partition is not known. */
    public @Nullable Integer leaderOf(PartitionName partition) {
        Topic topic = topics.get(partition.topic());
        if (topic == null || partition.partition() >= topic.partitions.size()) {
            return null;
        }
        Hint hint = topic.hints.get(partition.partition());
        if (hint != null) {
            return hint.leader.getBrokerId();
        }
        PartitionMetadata metadata = topic.partitions.get(partition.partition());
        return metadata.hasLeaderId() ? metadata.getLeaderId() : null;
    }

    /** The topic's partition count, or zero if the topic is not known. */
    public int partitionCount(String name) {
        Topic topic = topics.get(name);
        return topic == null ? 0 : topic.partitions.size();
    }

    public @Nullable String idOf(String name) {
        Topic topic = topics.get(name);
        return topic == null ? null : topic.id;
    }
}
