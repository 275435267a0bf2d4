package io.tideline.replication;

import io.tideline.replication.state.ControllerChannel;
import io.tideline.replication.state.Roster;
import io.tideline.replication.stream.FetchSessions;
import io.tideline.replication.stream.PieceLimits;
import java.util.function.Supplier;

/** What all the replicas of one broker share. */
record ReplicaContext(
        int brokerId,
        long lagLimitMs,
        Threads threads,
        Supplier<Roster> roster,
        FetchSessions fetchSessions,
        PieceLimits pieceLimits,
        ReassemblyBudget reassembly,
        BackgroundFlusher backgroundFlusher,
        ControllerChannel controller,
        Tenant.Source tenants,
        TransactionCheck transactionCheck,
        MoveThrottle moveThrottle,
        ReplicationMeters meters) {}
