package io.tideline.replication.txn;

import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.Acks;
import java.nio.ByteBuffer;

/** The appends to a leader's log that transactions are built from. Call it on the replica's loop. */
public interface PartitionAppender {
    /** @param batch one validated batch, which is stamped in place and is the caller's again on return */
    void append(ByteBuffer batch, Acks acks, long timeoutMs, Reply<AppendInfo> reply);

    /** @throws ApiException with {@code UNAVAILABLE} if the partition is a mirror's copy that has not been promoted */
    void checkWritable();

    /** Passes on why a write was refused. A deposed leader answers {@code NOT_LEADER} in place of a fatal error. */
    void refuse(ApiException refusal, long timeoutMs, Reply<?> reply);

    /** Appends a marker even on a nearly full disk, since nothing after an open transaction can be read or compacted. */
    void storeMarker(TransactionEnd end);

    /** From now on, {@link #afterCommit} also waits until every in-sync replica has fsynced what the log now holds. */
    void requireFlush();

    /** Answers with {@code result} once all that has been appended so far is committed. */
    <T> void afterCommit(T result, long timeoutMs, Reply<T> reply);
}
