package io.tideline.replication.manager;

import io.tideline.replication.ReplicaThreads;
import io.tideline.replication.ReplicationMeters;
import io.tideline.replication.disk.BackgroundFlusher;
import io.tideline.replication.follower.FollowerServices;
import io.tideline.replication.leader.LeaderServices;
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
