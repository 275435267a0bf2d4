package io.tideline.coordinator.runtime;

import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import java.util.List;
import java.util.OptionalLong;

/**
 * A coordinator's log, clock and timers: all the I/O that a {@link CoordinatorStateMachine} has. As a {@link Loop} it runs tasks on the
 * partition's loop, and drops them once the state machine has stopped. Only {@link #execute} is thread-safe.
 */
public interface CoordinatorLog extends Loop {
    /**
     * Writes the changes as one batch, and applies them to the state machine before it returns.
     *
     * @throws ApiException with {@code UNAVAILABLE}, {@code NOT_COORDINATOR} or {@code BATCH_TOO_LARGE}. The state machine
     *     has then seen none of them.
     */
    void append(List<CoordinatorRecord> changes);

    /**
     * As {@link #append}, but as part of a producer's transaction. Only an operation that was submitted with this
     * {@code producer} may call it, and only before that operation returns.
     */
    void appendInTransaction(TxnProducer producer, List<CoordinatorRecord> changes);

    /**
     * Makes what has been appended so far survive a power loss on every broker: from now on, {@link #afterCommit} also
     * waits until each in-sync replica has fsynced it. It needs feature level 2.
     */
    void requireFlush();

    /** Answers with {@code result} once all that has been appended so far is committed. Answers keep call order. */
    <T> void afterCommit(T result, Reply<T> reply);

    /**
     * Answers with {@code result} once it is confirmed that no newer leader had taken over at the time of this call, as
     * Raft's ReadIndex does. An answer that depends on no write needs this check to be sure that it is not stale.
     */
    <T> void afterLeadershipCheck(T result, Reply<T> reply);

    /** Whether an unclean election has come since the record at this offset, so that records after it may be lost. */
    boolean predatesUncleanElection(long offset);

    /** The coordinator epoch, which is higher than that of every earlier coordinator of this partition. */
    int epoch();

    /** The time to stamp on what is stored. */
    long nowMs();

    /** The time by which stored state expires, once it is known. One broker's wrong clock cannot advance it. */
    OptionalLong reachedMs();
}
