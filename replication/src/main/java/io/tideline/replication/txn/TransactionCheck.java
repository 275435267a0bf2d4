package io.tideline.replication.txn;

import io.tideline.loop.Reply;
import io.tideline.model.PartitionName;

/**
 * The channel by which a partition asks a transaction's coordinator whether a marker will follow what it is about to
 * store (transaction verification, KIP-890).
 */
public interface TransactionCheck {
    /**
     * The producer that sent a write as part of a transaction.
     *
     * @param addsPartitions the coordinator is to add the partition to the transaction, as in transaction version 2.
     *     Otherwise the client has done that, and the coordinator only verifies it.
     */
    record TxnProducer(String transactionalId, long producerId, short producerEpoch, boolean addsPartitions) {}

    /**
     * Called on the partition's loop, which it must not block. Answers on any thread, with its epoch, once the
     * coordinator has committed that the partition is in this producer's open transaction.
     *
     * <p>After a retriable failure, such as {@code NOT_COORDINATOR} or {@code CONCURRENT_TRANSACTIONS}, the partition
     * asks again. Any other goes to the writer.
     */
    void confirm(TxnProducer producer, PartitionName partition, Reply<Integer> reply);
}
