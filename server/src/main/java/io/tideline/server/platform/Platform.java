package io.tideline.server.platform;

import io.tideline.coordinator.cluster.AlterPartitionSender;
import io.tideline.coordinator.cluster.liveness.ClusterClock;
import io.tideline.coordinator.cluster.liveness.FailureDetector;
import io.tideline.coordinator.cluster.store.MetadataStore;
import io.tideline.coordinator.transaction.TransactionNetwork;
import io.tideline.log.manager.LogManager;
import io.tideline.loop.Loop;
import io.tideline.replication.ReplicaThreads;
import io.tideline.replication.stream.PeerNetwork;
import io.tideline.server.mirror.source.SourceCluster;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import java.util.random.RandomGenerator;

/**
 * A broker's threads, storage, network and clocks, which are real in a process and simulated in tests.
 *
 * @param coordination the loop that talks to ZooKeeper, and blocks on it
 * @param heartbeats the loop that sends heartbeats, and does nothing else
 * @param workers runs the cleaners and the scrub, each of which may keep a thread for minutes
 * @param flushers runs the background fsyncs and the probes of the disks, and queues none behind another
 * @param inflaters validates compressed batches
 * @param largeInflaters validates the compressed batches that would hold up {@code inflaters}
 * @param sources connects to the clusters that mirrors copy
 * @param random safe for any thread
 * @param clock the one that {@code logs} was opened with
 * @param nanoTime measures durations, whatever is done to the clock
 */
public record Platform(
        ReplicaThreads threads,
        Loop coordination,
        Loop heartbeats,
        Executor workers,
        Executor flushers,
        Executor inflaters,
        Executor largeInflaters,
        LogManager logs,
        MetadataStore metadata,
        Network network,
        SourceCluster.Connector sources,
        RandomGenerator random,
        ClusterClock clock,
        LongSupplier nanoTime) {

    /** The calls that a broker makes to other brokers. */
    public interface Network
            extends PeerNetwork,
                    AlterPartitionSender.Network,
                    FailureDetector.Network,
                    TransactionNetwork,
                    ForwardingNetwork,
                    MirrorNetwork {}
}
