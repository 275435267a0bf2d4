package io.tideline.client;

import java.util.List;
import java.util.function.LongConsumer;

/**
 * The part of an {@link Admin} that manages mirrors, which copy topics from another cluster with every offset kept. Its
 * calls block, retry and fail as the admin client's do. Thread-safe.
 */
public interface Mirrors {
    /** Has the brokers read the source, and tells what they would copy. It changes nothing on either side. */
    MirrorPlan plan(NewMirror mirror);

    /**
     * Starts to copy, or throws if the plan has an obstacle.
     *
     * @return a sentence for each thing that does not carry over
     */
    List<String> create(String name, NewMirror mirror);

    /** Every mirror, in name order, without partitions, groups or problems. */
    List<MirrorDescription> list();

    MirrorDescription describe(String name);

    /**
     * Compares one partition with the source, record by record, as far as it was copied when the call began.
     *
     * @param progress is told the number of records in each stretch that has been compared
     */
    MirrorComparison verify(String name, TopicPartition partition, LongConsumer progress);

    /**
     * Makes topics writable, all together, if the source is quiet and everything is copied. Otherwise it changes
     * nothing, and the result says why.
     *
     * @param topics a regular expression that the whole of a name must match. An empty string promotes the whole
     *     mirror, which then copies no new topic
     */
    MirrorPromotion promote(String name, String topics);

    /** As {@link #promote}, for a source that is gone. It aborts open transactions, and records may be missing. */
    MirrorPromotion forcePromote(String name, String topics);

    /** Forgets the mirror and its credentials. No topic is deleted. Returns those that stay read-only. */
    List<String> delete(String name);
}
