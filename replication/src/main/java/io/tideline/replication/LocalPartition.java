package io.tideline.replication;

import io.tideline.log.config.LogConfig;
import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.state.PartitionState;

/** A partition as this broker holds it. Only {@link #storedOffset} and {@link #fail} must be called on its loop. */
public interface LocalPartition {
    PartitionName name();

    TopicId topicId();

    /** The newest stored state that this broker has applied. */
    PartitionState state();

    LogConfig config();

    /** The event loop that owns the replica, and is the only writer of its log. */
    Loop loop();

    /** The error for a client that took this broker for the leader. */
    ApiException notLeader();

    /** The end of what counts as stored here: written, or fsynced if {@code flush.messages} is 1. */
    long storedOffset();

    /** Takes the replica offline until the broker restarts, and lets another one lead. */
    void fail(Exception cause);
}
