package io.tideline.server.broker;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.transaction.Phase;
import io.tideline.coordinator.transaction.Transaction;
import io.tideline.log.LogSettings;
import io.tideline.model.PartitionName;
import io.tideline.replication.state.FeatureLevel;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** Which transactions must survive a power loss on every broker: those that may touch a topic with {@code flush.messages=1}. */
final class TransactionFlushPolicy {
    private Map<String, Topic> lastTopics = Map.of();
    private volatile Set<String> flushedTopics = Set.of();

    /** One thread at a time. Most views of a failover leave the topics as the same object. */
    @SuppressWarnings("ReferenceEquality")
    void onView(ClusterView view) {
        // Below this level a follower may fsync less than it is asked to, and the answer would never come.
        if (view.level().isAtLeast(FeatureLevel.V2) && view.topics() != lastTopics) {
            lastTopics = view.topics();
            flushedTopics = lastTopics.values().stream()
                    .filter(topic -> LogSettings.flushesEveryWrite(topic.settings()))
                    .map(Topic::name)
                    .collect(Collectors.toUnmodifiableSet());
        }
    }

    /**
     * Any thread. The coordinator cannot know which topics a new epoch will write to, nor whose offsets a transaction
     * commits, so both count as soon as any topic has the setting.
     */
    boolean needsFlush(Transaction transaction) {
        Set<String> flushed = flushedTopics;
        return !flushed.isEmpty()
                && (transaction.phase() == Phase.EMPTY
                        || transaction.partitions().stream()
                                .map(PartitionName::topic)
                                .anyMatch(topic ->
                                        flushed.contains(topic) || topic.equals(InternalTopic.OFFSETS.topicName())));
    }
}
