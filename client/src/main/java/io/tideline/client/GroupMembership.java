package io.tideline.client;

import io.tideline.client.internal.group.Committer;

/**
 * A consumer's identity in its group, like Kafka's {@code ConsumerGroupMetadata}, for a producer that commits offsets
 * in a transaction. It becomes invalid when the consumer drops out of the group, so take a new one for each
 * transaction. Any thread may use it.
 */
public final class GroupMembership {
    private final String group;
    private final Committer committer;

    GroupMembership(String group, Committer committer) {
        this.group = group;
        this.committer = committer;
    }

    public String group() {
        return group;
    }

    Committer committer() {
        return committer;
    }

    @Override
    public String toString() {
        return "membership of " + group;
    }
}
