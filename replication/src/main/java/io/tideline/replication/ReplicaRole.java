package io.tideline.replication;

import io.tideline.replication.state.PartitionState;

/** What a replica does for the length of one leader epoch. */
public interface ReplicaRole {
    /** How long an in-sync follower may go without a working subscription before the ISR shrinks. */
    long ABSENCE_LIMIT_MS = 3_000;

    int leaderEpoch();

    /** A newer state, in the same leader epoch. */
    void onState(PartitionState state);

    /** More of the log counts as stored, its start has moved, or its disk has filled up or has room again. */
    void onLogChanged();

    void close();
}
