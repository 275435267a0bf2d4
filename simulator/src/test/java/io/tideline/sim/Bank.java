package io.tideline.sim;

import java.util.ArrayList;
import java.util.List;

/**
 * The state that the clients of a {@link TransactionsWorkload} share.
 *
 * @param accounts one partition for each account
 * @param transfers every transfer that was begun, by number
 */
record Bank(
        SimCluster cluster,
        SimPartition transactionLog,
        SimPartition offsetsLog,
        List<SimPartition> accounts,
        List<Transfer> transfers) {
    static final String GROUP = "tellers";

    Bank(SimCluster cluster, SimPartition transactionLog, SimPartition offsetsLog, List<SimPartition> accounts) {
        this(cluster, transactionLog, offsetsLog, accounts, new ArrayList<>());
    }

    Transfer begin(SimWorkerSupervisor supervisor, long orderOffset, Transfer.Order order) {
        var transfer = new Transfer(transfers.size(), supervisor, orderOffset, order);
        transfers.add(transfer);
        return transfer;
    }

    Transfer transferOf(Transfer.Posting posting) {
        return transfers.get(posting.transfer());
    }
}
