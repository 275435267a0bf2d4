package io.tideline.client;

import io.tideline.client.internal.group.CommitIdentity;

/**
 * A consumer's identity in its group, like Kafka's {@code ConsumerGroupMetadata}, for a producer that commits offsets
 * in a transaction. It becomes invalid when the consumer drops out of the group, so take a new one for each
 * transaction. Any thread may use it.
 */
public final class GroupMembership {
    private final String group;
    private final CommitIdentity identity;

    GroupMembership(String group, CommitIdentity identity) {
        this.group = group;
        this.identity = identity;
    }

    public String group() {
        return group;
    }

    CommitIdentity identity() {
        return identity;
    }

    @Override
    public String toString() {
        return "membership of " + group;
    }
}
