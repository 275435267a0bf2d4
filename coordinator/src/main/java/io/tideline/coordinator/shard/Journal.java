package io.tideline.coordinator.shard;

import io.tideline.model.Failure;
import io.tideline.replication.TransactionCheck.Claim;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.loop.Reply;
import java.util.List;
import java.util.OptionalLong;

/**
 * All that a {@link Machine} has of the world. As a loop it runs tasks on the machine's own, for as long as the machine
 * lives; only {@link #execute} is for any thread.
 */
public interface Journal extends Loop {
    /**
     * Writes the changes as one batch, and applies them to the machine before it returns.
     *
     * @throws Failure with {@code UNAVAILABLE}, {@code NOT_COORDINATOR} or {@code BATCH_TOO_LARGE}. The machine has then
     *     seen none of them.
     */
    void append(List<Change> changes);

    /**
     * As {@link #append}, but as part of a producer's transaction. Only for an operation that was submitted with this claim, and only before it returns.
     */
    void appendInTransaction(Claim claim, List<Change> changes);

    /**
     * Makes what has been appended so far survive a power loss on every broker: from now on, {@link #afterCommit} also waits
     * until each in-sync replica has fsynced it. Only from feature level 2 on.
     */
    void requireFlush();

    /** Answers with {@code result} once all that has been appended so far is committed. In the order of the calls. */
    <T> void afterCommit(T result, Reply<T> reply);

    /**
     * Answers with {@code result} once the followers have shown that no successor had taken over at the time of this call.
     * An answer that rests on no write needs this to be sure that it is the latest.
     */
    <T> void afterRollCall(T result, Reply<T> reply);

    /** Whether an unclean election has come since the record at this offset, so that records after it may be lost. */
    boolean predatesUncleanElection(long offset);

    /** Higher than that of every earlier coordinator of this partition. */
    int epoch();

    /** The time to stamp on what is stored. */
    long nowMs();

    /** The time by which stored things expire, once it is known. One wrong clock cannot bring it forward. */
    OptionalLong reachedMs();
}
