package io.tideline.coordinator.cluster.store;

import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;

/** The splitting of writes into transactions that are small enough for ZooKeeper. */
public final class WriteBatches {
    /** ZooKeeper drops the connection, with no hint why, on a request over 1 MB. */
    public static final int TRANSACTION_BYTES = 512 << 10;

    private WriteBatches() {}

    public static boolean fitOneTransaction(List<StoreWrite> writes) {
        return writes.stream().mapToLong(StoreWrite::bytes).sum() <= TRANSACTION_BYTES;
    }

    /** @param head the small writes that begin the transaction with this index */
    public static List<List<StoreWrite>> split(List<StoreWrite> writes, IntFunction<List<StoreWrite>> head) {
        List<List<StoreWrite>> transactions = new ArrayList<>();
        int bytes = TRANSACTION_BYTES;
        for (StoreWrite write : writes) {
            bytes += write.bytes();
            if (bytes > TRANSACTION_BYTES) {
                transactions.add(new ArrayList<>(head.apply(transactions.size())));
                bytes = write.bytes();
            }
            transactions.get(transactions.size() - 1).add(write);
        }
        return transactions;
    }
}
