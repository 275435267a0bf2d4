package io.tideline.replication.follower;

import io.tideline.replication.ReplicaThreads;
import io.tideline.replication.ReplicationMeters;
import io.tideline.replication.disk.BackgroundFlusher;
import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.stream.FollowerStreams;
import java.util.function.Supplier;

/** What all the followers on one broker share. */
public record FollowerServices(
        ReplicaThreads threads,
        Supplier<LiveBrokers> liveBrokers,
        FollowerStreams streams,
        ReassemblyBudget reassembly,
        BackgroundFlusher backgroundFlusher,
        ReplicationMeters meters) {}
