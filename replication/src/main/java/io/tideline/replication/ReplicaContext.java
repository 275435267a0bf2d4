package io.tideline.replication;

import io.tideline.replication.state.ControllerChannel;
import io.tideline.replication.state.LiveBrokers;
import java.util.function.Supplier;

/** What all the replicas of one broker share. */
record ReplicaContext(
        int brokerId,
        ReplicaThreads threads,
        Supplier<LiveBrokers> liveBrokers,
        BackgroundFlusher backgroundFlusher,
        ControllerChannel controller,
        ReplicationMeters meters,
        LeaderServices leading,
        FollowerServices following) {}
