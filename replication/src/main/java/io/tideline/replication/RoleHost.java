package io.tideline.replication;

import io.tideline.replication.state.StateProposal;
import io.tideline.replication.state.TopicMirror;
import java.io.IOException;
import java.util.Optional;

/** What a {@link ReplicaRole} may ask of its replica, which outlasts it. Call it on the replica's loop. */
public interface RoleHost extends LocalPartition {
    /** A change of the log that blocks, such as a truncation. */
    interface Rewrite {
        void run() throws IOException;
    }

    /** The link to the mirror that created the topic, as last stored. Any thread may ask. */
    Optional<TopicMirror> mirror();

    /** Asks the controller for a change of the partition's state, repeatedly until a newer state arrives. */
    void propose(StateProposal.Change change);

    /** Starts an fsync if the topic's settings ask for one. Call it after an append. */
    void flushIfDue();

    /** Has the log fsynced up to this offset, whatever the topic's settings say. */
    void flushTo(long offset);

    /** Moves the log start offset forward, but not past the high watermark. */
    void advanceStartOffset(long offset);

    /** The log start offset that would survive a crash. */
    long storedStartOffset();

    /** Ends the role, and hands the log to a thread that may block. The replica takes a new role once it is back. */
    void rewriteLog(Rewrite rewrite);

    /**
     * Hands the leadership to another in-sync replica. This one then stays out of the ISR for a while, if that can spare
     * it. Otherwise two replicas that both resign could pass the leadership back and forth, and never to a third.
     *
     * @return false, having done nothing, if no other replica is in sync or this one has only just resigned
     */
    boolean resign();
}
