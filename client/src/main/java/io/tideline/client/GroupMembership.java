package io.tideline.client;

import io.tideline.client.internal.group.CommitIdentity;

/**
 * A consumer's identity in its group, like Kafka's {@code ConsumerGroupMetadata}, for a producer that commits offsets
 * in a transaction. It becomes invalid when the consumer drops out of the group, so take a new one for each
 * transaction. Any thread may use it.
 */
public final class GroupMembership {
    private final String group;
    private final CommitIdentity committer;

    GroupMembership(String group, CommitIdentity committer) {
        this.group = group;
        this.committer = committer;
    }

    public String group() {
        return group;
    }

    CommitIdentity committer() {
        return committer;
    }

    @Override
    public String toString() {
        return "membership of " + group;
    }
}
