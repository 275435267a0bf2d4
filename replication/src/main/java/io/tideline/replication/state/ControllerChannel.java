package io.tideline.replication.state;

import io.tideline.model.TopicId;
import java.util.function.Consumer;

/**
 * The channel from replicas to the controller, which stores partition states. Any thread may call it, and it never
 * blocks.
 */
public interface ControllerChannel {
    /** Makes one attempt, which may be lost. */
    void propose(StateProposal proposal);

    /**
     * Asks the store whether a partition's state still has this version.
     *
     * @param isCurrent called once, on any thread. False also if the store cannot say.
     */
    void checkVersion(TopicId topic, int partition, int version, Consumer<Boolean> isCurrent);

    /** Reports that this broker holds no log of a deleted topic. */
    void confirmDeleted(TopicId topic);
}
