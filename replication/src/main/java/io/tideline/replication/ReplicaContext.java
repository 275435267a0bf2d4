package io.tideline.replication;

import io.tideline.replication.state.ControllerChannel;
import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.stream.FollowerStreams;
import io.tideline.replication.stream.PieceLimits;
import java.util.function.Supplier;

/** What all the replicas of one broker share. */
record ReplicaContext(
        int brokerId,
        long lagLimitMs,
        ReplicaThreads threads,
        Supplier<LiveBrokers> liveBrokers,
        FollowerStreams fetchSessions,
        PieceLimits pieceLimits,
        ReassemblyBudget reassembly,
        BackgroundFlusher backgroundFlusher,
        ControllerChannel controller,
        LeaderListener.Source tenants,
        TransactionCheck transactionCheck,
        ReassignmentThrottle moveThrottle,
        ReplicationMeters meters) {}
