package io.tideline.chaos.cluster;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import com.google.common.collect.Streams;
import io.grpc.ManagedChannel;
import io.grpc.StatusRuntimeException;
import io.netty.channel.EventLoopGroup;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Timeline;
import io.tideline.server.topic.InternalTopic;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.v1.ClusterGrpc;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import io.tideline.v1.ListOffsetsRequest;
import io.tideline.v1.OffsetQuery;
import io.tideline.v1.OffsetResult;
import io.tideline.v1.PartitionMetadata;
import io.tideline.v1.RecordsGrpc;
import io.tideline.v1.TopicMetadata;
import io.tideline.wire.Dialer;
import io.tideline.wire.Transport;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;

/** A poller that asks each broker for its metadata, on its real port, and puts each change on the timeline. */
public final class ClusterPoller implements AutoCloseable {
    private static final long INTERVAL_MS = 100;
    private static final long TIMEOUT_MS = 2_000;
    private static final int QUERIES_PER_CALL = 500;

    private final LocalCluster cluster;
    private final History history;
    private final Set<String> ownTopics;
    private final EventLoopGroup loop = Transport.newLoops("watch", 1);
    private final ExecutorService threads = Executors.newCachedThreadPool();
    private volatile OptionalInt controller = OptionalInt.empty();

    /** @param ownTopics those of the run's workloads. Any other that is not internal is the user's */
    public ClusterPoller(LocalCluster cluster, History history, Set<String> ownTopics) {
        this.ownTopics = ownTopics;
        this.cluster = cluster;
        this.history = history;
    }

    public void start() {
        History.BROKERS.forEach(broker -> threads.execute(() -> watch(broker)));
    }

    public OptionalInt controller() {
        return controller;
    }

    /** Whether the broker serves, and itself says that it is in every ISR. Another's view could predate its restart. */
    public boolean hasCaughtUp(int broker) {
        return cluster.serves(Node.broker(broker))
                && cluster.viewOf(broker)
                        .filter(view -> partitionsIn(view).values().stream()
                                .allMatch(partition ->
                                        !partition.getReplicasList().contains(broker)
                                                || partition.getIsrList().contains(broker)))
                        .isPresent();
    }

    /** Empty if every process serves, and every broker sees a leader and a full ISR for every partition. */
    public Optional<String> whatIsAmiss() {
        for (Node node : Iterables.concat(cluster.zooKeepers(), cluster.brokers())) {
            if (!cluster.serves(node)) {
                return Optional.of(node + " does not serve.");
            }
        }
        return History.BROKERS.stream()
                .flatMap(broker -> cluster
                        .viewOf(broker)
                        .map(ClusterPoller::whatIsAmissIn)
                        .orElse(Optional.of("no answer"))
                        .map(what -> "Broker %d reports %s.".formatted(broker, what))
                        .stream())
                .findFirst();
    }

    static Optional<String> whatIsAmissIn(GetMetadataResponse view) {
        if (!view.hasControllerId()) {
            return Optional.of("no controller");
        }
        if (view.getBrokersCount() < History.BROKERS.size()) {
            return Optional.of("only " + view.getBrokersCount() + " live brokers");
        }
        for (Map.Entry<String, PartitionMetadata> entry : partitionsIn(view).entrySet()) {
            PartitionMetadata partition = entry.getValue();
            if (!partition.hasLeaderId()) {
                return Optional.of("no leader for " + entry.getKey());
            }
            if (partition.getIsrCount() < partition.getReplicasCount()) {
                return Optional.of("only %s in sync for %s".formatted(partition.getIsrList(), entry.getKey()));
            }
        }
        return Optional.empty();
    }

    @Override
    public void close() {
        threads.shutdownNow();
        loop.shutdownGracefully(0, 0, TimeUnit.SECONDS);
    }

    private void watch(int broker) {
        var request = GetMetadataRequest.newBuilder().setAllTopics(true).build();
        ManagedChannel channel = Dialer.PLAIN.dial(cluster.ports().grpc(broker), loop);
        GetMetadataResponse previous = GetMetadataResponse.getDefaultInstance();
        try {
            while (!threads.isShutdown()) {
                try {
                    GetMetadataResponse view = ClusterGrpc.newBlockingStub(channel)
                            .withDeadlineAfter(TIMEOUT_MS, TimeUnit.MILLISECONDS)
                            .getMetadata(request);
                    if (!view.hasError()) {
                        noteChanges(previous, view);
                        previous = view;
                        noteUserTopics(broker, view, channel);
                    }
                } catch (StatusRuntimeException down) {
                    channel.resetConnectBackoff();
                }
                Thread.sleep(INTERVAL_MS);
            }
        } catch (InterruptedException closed) {
            Thread.currentThread().interrupt();
        } finally {
            channel.shutdownNow();
        }
    }

    /** Asks the broker for the high watermarks of the user's partitions that it leads. */
    private void noteUserTopics(int broker, GetMetadataResponse view, ManagedChannel channel) {
        List<OffsetQuery> queries = new ArrayList<>();
        for (TopicMetadata topic : view.getTopicsList()) {
            String name = topic.getName();
            if (!ownTopics.contains(name)
                    && !InternalTopic.isInternal(name)
                    && topic.getPartitionsCount() > 0
                    && history.userTopics()
                            .add(
                                    name,
                                    topic.getPartitionsCount(),
                                    topic.getPartitions(0).getReplicasCount())) {
                topic.getPartitionsList().stream()
                        .filter(partition -> partition.getLeaderId() == broker)
                        .forEach(partition -> queries.add(OffsetQuery.newBuilder()
                                .setTopic(name)
                                .setPartition(partition.getPartition())
                                .setEdge(OffsetQuery.Edge.EDGE_END)
                                .build()));
            }
        }
        for (List<OffsetQuery> some : Lists.partition(queries, QUERIES_PER_CALL)) {
            List<OffsetResult> results = RecordsGrpc.newBlockingStub(channel)
                    .withDeadlineAfter(TIMEOUT_MS, TimeUnit.MILLISECONDS)
                    .listOffsets(
                            ListOffsetsRequest.newBuilder().addAllQueries(some).build())
                    .getResultsList();
            Streams.forEachPair(some.stream(), results.stream(), (query, result) -> {
                if (!result.hasError()) {
                    history.userTopics()
                            .onHighWatermark(
                                    query.getTopic(), query.getPartition(), result.getOffset(), history.nowMs());
                }
            });
        }
    }

    /** A broker that is cut off repeats stale metadata, so only changes in a broker's own answers are recorded. */
    private void noteChanges(GetMetadataResponse previous, GetMetadataResponse view) {
        if (view.hasControllerId() && view.getControllerId() != previous.getControllerId()) {
            controller = OptionalInt.of(view.getControllerId());
        }
        Map<String, PartitionMetadata> before = partitionsIn(previous);
        partitionsIn(view).forEach((name, partition) -> {
            if (!partition.equals(before.get(name))) {
                OptionalInt leader =
                        partition.hasLeaderId() ? OptionalInt.of(partition.getLeaderId()) : OptionalInt.empty();
                history.timeline()
                        .add(
                                name,
                                new Timeline.PartitionState(
                                        history.nowMs(),
                                        leader,
                                        partition.getLeaderEpoch(),
                                        List.copyOf(partition.getIsrList())));
            }
        });
    }

    private static Map<String, PartitionMetadata> partitionsIn(GetMetadataResponse view) {
        Map<String, PartitionMetadata> partitions = new TreeMap<>();
        for (TopicMetadata topic : view.getTopicsList()) {
            topic.getPartitionsList()
                    .forEach(partition -> partitions.put(topic.getName() + "-" + partition.getPartition(), partition));
        }
        return partitions;
    }
}
