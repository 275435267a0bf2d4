package io.tideline.client;

import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * The admin client, which manages topics, consumer groups and transactions, and describes the cluster. Thread-safe.
 *
 * <p>Each call blocks, and retries through elections and restarts for up to {@code default.api.timeout.ms}. It throws a
 * {@link TidelineException} if it fails.
 */
public interface Admin extends AutoCloseable {
    /**
     * Creates an admin client, which connects on first use.
     *
     * @param settings {@code bootstrap.servers}, and any others that docs/client.md lists
     * @throws TidelineException if a setting is unknown, missing or has a bad value
     */
    static Admin create(Map<String, String> settings) {
        return PublicExceptions.call(() -> new GrpcAdmin(settings));
    }

    /** Returns once every partition accepts writes, or without waiting if the caller may not describe the topic. */
    TopicDescription createTopic(NewTopic topic);

    /** Every topic, in name order, without offsets. */
    List<TopicDescription> listTopics();

    /** The topic, with the offsets of each partition whose leader answers within two seconds. */
    TopicDescription describeTopic(String name);

    /**
     * Changes a topic's settings.
     *
     * @param set overrides to add or replace
     * @param unset overrides to drop, so that the brokers' settings apply again
     */
    void alterTopic(String name, Map<String, String> set, Set<String> unset);

    void deleteTopic(String name);

    /** Deletes the records below {@code offset}, which is at most the high watermark. Returns the log start offset. */
    long trim(TopicPartition partition, long offset);

    /** Deletes every committed record, like Kafka's {@code deleteRecords}. Returns the new log start offset. */
    long trim(TopicPartition partition);

    /** Every consumer group, in name order, without members. */
    List<GroupDescription> listGroups();

    GroupDescription describeGroup(String group);

    /** The offset that the group reads next, for each partition that has one. Empty if there is no such group. */
    Map<TopicPartition, Long> committedOffsets(String group);

    /** Commits all of these offsets or none, for a group that has no members. Creates the group if need be. */
    void setOffsets(String group, Map<TopicPartition, Long> offsets);

    /** Deletes a group that has no members, and its offsets. */
    void deleteGroup(String group);

    /** Every transactional id, in order, without partitions. */
    List<TransactionDescription> listTransactions();

    TransactionDescription describeTransaction(String transactionalId);

    /**
     * Aborts the id's open transaction, as its timeout would. Its producer is not fenced.
     *
     * @return false if none was open, possibly because an earlier attempt of this same call aborted it
     */
    boolean abortTransaction(String transactionalId);

    ClusterDescription describeCluster();

    @Override
    void close();
}
