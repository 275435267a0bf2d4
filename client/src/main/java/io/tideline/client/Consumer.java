package io.tideline.client;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.composite.CompositeMeterRegistry;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * The consumer, which reads committed records, prefetches, and follows leader changes. Either {@link #subscribe} shares
 * topics with the rest of a group, or {@link #assign} names the partitions. Only one thread may use it at a time,
 * except for {@link #wakeup}.
 *
 * <p>Calls that ask the cluster retry for up to {@code default.api.timeout.ms}, and throw a {@link TidelineException}
 * if they fail. Naming a partition that is not assigned, where one must be, is an {@link IllegalStateException}. So is
 * subscribing, or asking about commits, without a {@code group.id}.
 */
public interface Consumer extends AutoCloseable {
    /**
     * Creates a consumer, which connects on first use.
     *
     * @param settings {@code bootstrap.servers}, and any others that docs/client.md lists
     * @throws TidelineException if a setting is unknown, missing or has a bad value
     */
    static Consumer create(Map<String, String> settings) {
        return create(settings, new CompositeMeterRegistry());
    }

    /** As {@link #create(Map)}, reporting to {@code meters}. */
    static Consumer create(Map<String, String> settings, MeterRegistry meters) {
        return PublicExceptions.call(() -> new GrpcConsumer(settings, meters));
    }

    /** The topic's partitions, in order. */
    List<TopicPartition> partitionsFor(String topic);

    /**
     * Shares these topics' partitions with the other members of the group, which the next {@link #poll} joins. Replaces
     * any earlier subscription. A topic need not exist yet.
     */
    default void subscribe(Collection<String> topics) {
        subscribe(topics, new RebalanceListener() {});
    }

    /** As {@link #subscribe(Collection)}, telling {@code listener} which partitions are assigned, revoked or lost. */
    void subscribe(Collection<String> topics, RebalanceListener listener);

    /** Gives up every partition, as in a rebalance, and leaves the group. Does nothing unless subscribed. */
    void unsubscribe();

    /**
     * Replaces the assignment, without joining a group. A partition that stays keeps its position. Unless a seek comes
     * first, a new one starts at the group's committed offset, or else where {@code auto.offset.reset} says.
     */
    void assign(Collection<TopicPartition> partitions);

    Set<TopicPartition> assignment();

    /** Sets the position to {@code offset}. If the partition has no such offset, {@link #poll} throws. */
    void seek(TopicPartition partition, long offset);

    /** Looks up the log start offset of each partition now, and sets the position to it. */
    void seekToBeginning(Collection<TopicPartition> partitions);

    /** Looks up the end of each partition now, and reads what is committed from then on. */
    void seekToEnd(Collection<TopicPartition> partitions);

    /**
     * The offset that the consumer reads next. It also moves past offsets that hold no record, so it reaches
     * {@link #endOffsets} even where the last record returned does not.
     */
    long position(TopicPartition partition);

    /**
     * Returns up to {@code max.poll.records} records, each partition's in offset order, as soon as there are any. The
     * list is empty if {@code timeout} passes or {@link #wakeup} is called first.
     *
     * @throws TidelineException if a partition cannot be read: it does not exist, its position is out of range, or its
     *     data is corrupt. No record is skipped, and other partitions can still be polled. Also if the group rejects
     *     the consumer; the next poll then tries to join again.
     */
    List<ConsumerRecord> poll(Duration timeout);

    /** Keeps these partitions out of {@link #poll} until they are resumed, or leave the assignment. */
    void pause(Collection<TopicPartition> partitions);

    void resume(Collection<TopicPartition> partitions);

    Set<TopicPartition> paused();

    /** Commits the position of each assigned partition that has one: everything that {@link #poll} has returned. */
    void commit();

    /**
     * Stores, for each partition, the offset that the group reads next: one past the last record dealt with. Returns
     * once all are replicated. A consumer's commits take effect in the order in which it makes them.
     *
     * @throws TidelineException with {@code PARTITIONS_LOST} if a member names a partition that is not, or no longer,
     *     its own, and with {@code GROUP_NOT_EMPTY} if the consumer is not subscribed and the group has members
     */
    void commit(Map<TopicPartition, Long> offsets);

    /** As {@link #commit()}, without waiting. The future completes on the network thread: do not block there. */
    CompletableFuture<Void> commitAsync();

    /** As {@link #commit(Map)}, without waiting. The future completes on the network thread: do not block there. */
    CompletableFuture<Void> commitAsync(Map<TopicPartition, Long> offsets);

    /**
     * The group's offsets, for those of the partitions that have one. They need not be assigned. Waits for this
     * consumer's earlier commits, and for any open transaction that holds one of the offsets.
     */
    Map<TopicPartition, Long> committed(Collection<TopicPartition> partitions);

    /** The group metadata for {@link Producer#sendOffsets}. It needs {@code enable.auto.commit=false}. */
    GroupMembership membership();

    /** The log start offsets. The partitions need not be assigned. */
    Map<TopicPartition, Long> beginningOffsets(Collection<TopicPartition> partitions);

    /** One past the last committed record of each partition. They need not be assigned. */
    Map<TopicPartition, Long> endOffsets(Collection<TopicPartition> partitions);

    /**
     * For each partition, the offset of the first record whose timestamp is at least the one given, in milliseconds
     * since 1970; or its end offset, if there is no such record. They need not be assigned.
     */
    Map<TopicPartition, Long> offsetsForTimes(Map<TopicPartition, Long> timestamps);

    /** Makes the {@link #poll} that is waiting, or else the next one, return at once. Any thread may call it. */
    void wakeup();

    /**
     * Waits for commits that are under way, and leaves the group. With {@code enable.auto.commit} it first commits all
     * that {@link #poll} has returned, so after failing to deal with a record, {@link #seek} back to it before closing.
     *
     * @throws TidelineException if a commit's callback blocks for {@code default.api.timeout.ms}. It is closed all the same
     */
    @Override
    void close();
}
