package io.tideline.client;

import java.util.Set;

/**
 * A listener for the partitions that a subscribed {@link Consumer} gains and loses. Each call names only those that
 * move, and at least one.
 *
 * <p>It is called on the consumer's own thread, from inside {@code poll}, {@code unsubscribe} or {@code close}, which
 * throw whatever it throws. The partitions move all the same. It may call the consumer, but not those three methods or
 * {@code subscribe}.
 */
public interface RebalanceListener {
    /** The partitions are assigned, and nothing has been read from them. A seek here overrides the committed offset. */
    default void onAssigned(Set<TopicPartition> partitions) {}

    /**
     * The partitions are being revoked, and no other member gets them until this returns: finish their work and commit.
     * The automatic commit, if it is on, follows unless this throws.
     */
    default void onRevoked(Set<TopicPartition> partitions) {}

    /** The partitions are gone, and another member may be reading them. It is too late to commit: drop their work. */
    default void onLost(Set<TopicPartition> partitions) {}
}
