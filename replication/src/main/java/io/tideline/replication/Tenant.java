package io.tideline.replication;

import io.tideline.model.Failure;
import io.tideline.record.BatchView;
import java.util.Optional;

/** Something that lives on a partition's leader for one epoch, as a coordinator does. Called on the replica's loop. */
public interface Tenant {
    /** What a tenant may use until it is evicted, though not before the next task of the replica's loop. */
    record Lease(
            Replica replica,
            int leaderEpoch,
            Writes writes,
            Reads reads,
            Transactions transactions,
            RollCall rollCall) {}

    interface Source {
        /** Asked whenever a replica starts to lead. */
        Optional<Tenant> tenantFor(Lease lease);
    }

    /** A batch has been appended, whoever wrote it. It is lent for this call. */
    void onAppended(BatchView batch);

    /** The epoch is over. This may be called from within one of the tenant's own appends. */
    void onEvicted(Failure notLeader);
}
