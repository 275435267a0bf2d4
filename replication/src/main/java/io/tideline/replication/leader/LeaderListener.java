package io.tideline.replication.leader;

import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.txn.TransactionalAppender;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** Something that lives on a partition's leader for one epoch, as a coordinator does. Called on the replica's loop. */
public interface LeaderListener {
    /** What a tenant may use until it is evicted, though not before the next task of the replica's loop. */
    record LeaderContext(
            LocalPartition replica,
            int leaderEpoch,
            LeaderAppender appender,
            LeaderReader reader,
            TransactionalAppender transactions,
            LeadershipCheck leadershipCheck,
            BooleanSupplier resign) {}

    interface Source {
        /** Asked whenever a replica starts to lead. */
        Optional<LeaderListener> listenerFor(LeaderContext leaderContext);
    }

    /** A batch has been appended, whoever wrote it. It is lent for this call. */
    void onAppended(BatchView batch);

    /** The epoch is over. This may be called from within one of the tenant's own appends. */
    void onResignation(ApiException notLeader);
}
