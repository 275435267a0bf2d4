package io.tideline.replication;

import io.tideline.replication.state.PartitionState;

/** A replica's role, as leader or follower, for the length of one leader epoch. */
public interface ReplicaRole {
    /** How long an in-sync follower may go without a working subscription before the ISR shrinks. */
    long ABSENCE_LIMIT_MS = 3_000;

    int leaderEpoch();

    /** Applies a newer state of the same leader epoch. */
    void onState(PartitionState state);

    /**
     * Called when more of the log counts as stored, its start has moved, or its disk has filled up or has room again.
     */
    void onLogChanged();

    void close();
}
