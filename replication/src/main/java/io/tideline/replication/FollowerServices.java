package io.tideline.replication;

import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.stream.FollowerStreams;
import java.util.function.Supplier;

/** What all the followers on one broker share. */
record FollowerServices(
        ReplicaThreads threads,
        Supplier<LiveBrokers> liveBrokers,
        FollowerStreams streams,
        ReassemblyBudget reassembly,
        BackgroundFlusher backgroundFlusher,
        ReplicationMeters meters) {}
