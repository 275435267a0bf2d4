package io.tideline.replication.state;

import io.tideline.model.TopicId;

/** The way up from replicas to whoever stores partition states. Any thread may call it, and it never blocks. */
public interface ControllerChannel {
    /** Makes one attempt, which may be lost. */
    void propose(Proposal proposal);

    /** This broker holds no log of a deleted topic. */
    void confirmDeleted(TopicId topic);
}
