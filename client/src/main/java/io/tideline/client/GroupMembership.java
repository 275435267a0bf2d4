package io.tideline.client;

import io.tideline.client.internal.group.Committer;

/**
 * A consumer's right to commit offsets, for a producer that commits them in a transaction. It lapses when the consumer
 * loses its place in the group, so take a new one for each transaction. Any thread may use it.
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
