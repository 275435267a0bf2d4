package io.tideline.replication.leader;

import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.txn.TransactionalAppender;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/**
 * A component that runs on a partition's leader for one leader epoch, as a coordinator does. It is called on the
 * replica's loop.
 */
public interface LeaderListener {
    /** What a listener may use until the leader resigns, though not before the next task of the replica's loop. */
    record LeaderContext(
            LocalPartition replica,
            int leaderEpoch,
            LeaderAppender appender,
            LeaderReader reader,
            TransactionalAppender transactions,
            LeadershipCheck leadershipCheck,
            BooleanSupplier resign,
            Optional<MirrorAppender> mirror) {}

    interface Source {
        /** This is called whenever a replica starts to lead. */
        Optional<LeaderListener> listenerFor(LeaderContext leaderContext);
    }

    /** A batch has been appended, whoever wrote it. It is valid only during this call. */
    void onAppended(BatchView batch);

    /** The leader epoch is over. This may be called from within one of the listener's own appends. */
    void onResignation(ApiException notLeader);
}
