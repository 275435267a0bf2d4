package io.tideline.client;

import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;

/**
 * The admin client, which manages topics, consumer groups, transactions, brokers, users and ACLs. Thread-safe.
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

    /** Raises a topic's number of partitions to {@code count}. Keys then map to other partitions than before. */
    void increasePartitions(String topic, int count);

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

    /** Asks every broker once. If none can be reached, that is a problem in the result, not an exception. */
    ClusterHealth describeHealth();

    /**
     * Stops reporting the incidents so far, except those of {@linkplain ClusterHealth#silentBrokers silent brokers}.
     * It deletes nothing.
     *
     * @return the health from just before
     */
    ClusterHealth clearIncidents();

    /**
     * Takes all leadership from a broker, until {@link #undrain}.
     *
     * @return why it is still not safe to stop, or empty if it is safe
     */
    Optional<String> drain(int broker);

    /** Puts a drained or decommissioned broker back in service. */
    void undrain(int broker);

    /** The moves that spread replicas and leaders evenly over the live brokers and their racks. */
    List<ReplicaMove> planRebalance();

    /** The moves that give each partition of the topic this many replicas. */
    List<ReplicaMove> planReplicationFactor(String topic, int replicationFactor);

    /** The moves that {@link #decommission} would return. Like every plan, this changes nothing. */
    List<ReplicaMove> planDecommission(int broker);

    /** The moves that take every move that is under way back. */
    List<ReplicaMove> planCancellation();

    /**
     * Starts moves, which the cluster then finishes by itself. After a failure some may have started, and it is safe to
     * start them again.
     *
     * @param bytesPerSecond how much each leader may copy, on top of new records: at least 64 KiB, or empty for no limit
     */
    void startMoves(List<ReplicaMove> moves, OptionalLong bytesPerSecond);

    /**
     * Waits until no partition is moving, however long that takes. It fails once no controller has answered for
     * {@code default.api.timeout.ms}.
     *
     * @param progress is called on this thread, a few times a second. What it throws ends the wait
     */
    void awaitMoves(java.util.function.Consumer<ClusterHealth> progress);

    /**
     * Gives a broker, live or dead, no more replicas or leadership. It fails, and changes nothing, if the others cannot
     * take its replicas.
     *
     * @return the moves that empty it, for {@link #startMoves}
     */
    List<ReplicaMove> decommission(int broker);

    /**
     * Waits until a broker that is up has deleted the logs that were moved away from it. Call it after {@link #awaitMoves}.
     *
     * @return how many replicas it still has. With none, it can be switched off for good
     */
    int awaitReleased(int broker);

    /**
     * Elects a live replica in each of these partitions that has no leader. <b>Acknowledged records that it lacks are lost
     * for good.</b>
     *
     * @return the partitions that still have no leader
     */
    List<Integer> electUncleanly(String topic, Collection<Integer> partitions);

    /** The settings that were changed while the cluster ran: first those of all brokers, then by broker and name. */
    List<LiveSetting> listBrokerSettings();

    /** Changes settings of all brokers, without a restart. */
    void alterBrokerSettings(Map<String, String> set, Set<String> unset);

    /** Changes settings of one broker, which override those of all. */
    void alterBrokerSettings(int broker, Map<String, String> set, Set<String> unset);

    /** What {@link #recover} would do. It changes nothing. */
    RecoveryDescription planRecovery(Collection<Integer> without);

    /**
     * Rebuilds ZooKeeper's data from the brokers, after it was lost or restored from an old copy. It is not retried.
     *
     * @param without the absent brokers to go on without. What only they knew is lost
     */
    RecoveryDescription recover(Collection<Integer> without);

    /** The users and the ACLs. */
    AccessDescription describeAccess();

    /** Creates a user, who has no rights yet, or replaces its password, which ends its connections. */
    void setPassword(String user, String password);

    /** Deletes a user, if there is one, which ends its connections. Its ACLs stay. */
    void deleteUser(String user);

    /** Adds those of the ACLs that do not exist yet. */
    void createAcls(Collection<AclBinding> acls);

    /** Deletes exactly these ACLs, if they exist. */
    void deleteAcls(Collection<AclBinding> acls);

    /** The operations on mirrors, which work until this client is closed. */
    Mirrors mirrors();

    @Override
    void close();
}
