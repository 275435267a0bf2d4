package io.tideline.server.transaction;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.transaction.TransactionMetadata;
import io.tideline.coordinator.transaction.TransactionState;
import io.tideline.log.config.LogSettings;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.server.topic.InternalTopic;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The rule for which transactions must survive a power loss on every broker: those that may touch a topic with {@code
 * flush.messages=1}.
 */
final class TransactionFlushPolicy {
    private Map<String, TopicImage> lastTopics = Map.of();
    private volatile Set<String> flushedTopics = Set.of();

    /** Call it from one thread at a time. Most images of a failover share one map of topics, which is skipped. */
    @SuppressWarnings("ReferenceEquality")
    void onView(MetadataImage view) {
        // Below this level a follower may fsync less than it is asked to, and the answer would never come.
        if (view.level().isAtLeast(FeatureLevel.V2) && view.topics() != lastTopics) {
            lastTopics = view.topics();
            flushedTopics = lastTopics.values().stream()
                    .filter(topic -> LogSettings.flushesEveryWrite(topic.settings()))
                    .map(TopicImage::name)
                    .collect(Collectors.toUnmodifiableSet());
        }
    }

    /**
     * Any thread. The coordinator cannot know which topics a new epoch will write to, nor whose offsets a transaction
     * commits, so both count as soon as any topic has the setting.
     */
    boolean needsFlush(TransactionMetadata transaction) {
        Set<String> flushed = flushedTopics;
        return !flushed.isEmpty()
                && (transaction.state() == TransactionState.EMPTY
                        || transaction.partitions().stream()
                                .map(PartitionName::topic)
                                .anyMatch(topic ->
                                        flushed.contains(topic) || topic.equals(InternalTopic.OFFSETS.topicName())));
    }
}
