package io.tideline.client.fake;

import io.netty.channel.EventLoopGroup;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.PartitionMetadata;
import io.tideline.v1.TopicMetadata;
import io.tideline.wire.Transport;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** Brokers 1 to 3 on loopback, built from the generated stubs. One lock, the cluster itself, guards everything. */
public final class FakeCluster implements AutoCloseable {
    record Topic(String id, List<FakePartition> partitions, Map<String, String> settings) {}

    static final String COORDINATOR_TOPIC = "__coordinators";

    final EventLoopGroup loops = Transport.newLoops("fake-broker", 1);
    final Map<String, Topic> topics = new TreeMap<>();
    final List<FakeBroker> brokers =
            IntStream.rangeClosed(1, 3).mapToObj(id -> new FakeBroker(this, id)).toList();
    public final FakeGroup group = new FakeGroup(this);
    public final FakeTransactions transactions = new FakeTransactions(this);

    /** While set, every new call is turned away as if its password were wrong. */
    public volatile boolean refusesPassword;

    /** While set, no producer id or coordinator is given. */
    public volatile boolean refusesRights;

    /** While set, a search for a coordinator is refused with this. */
    public volatile ApiException noCoordinator;

    /** The caller has no right to describe these. */
    public final Set<String> hiddenTopics = ConcurrentHashMap.newKeySet();

    int controller = 2;
    long lastId;
    long moves;

    private FakeCluster() {}

    public static FakeCluster start() {
        FakeCluster cluster = new FakeCluster();
        cluster.brokers.forEach(FakeBroker::start);
        return cluster;
    }

    public FakeBroker broker(int id) {
        return brokers.get(id - 1);
    }

    public List<FakeBroker> brokers() {
        return brokers;
    }

    /** {@code bootstrap.servers}, and these {@code name=value} pairs. */
    public Map<String, String> settings(String... pairs) {
        Map<String, String> settings = new HashMap<>();
        settings.put(
                "bootstrap.servers", brokers.stream().map(FakeBroker::address).collect(Collectors.joining(",")));
        for (String pair : pairs) {
            settings.put(pair.substring(0, pair.indexOf('=')), pair.substring(pair.indexOf('=') + 1));
        }
        return settings;
    }

    /** Replaces any topic of that name. Broker 1 leads partition 0, broker 2 partition 1, and so on. */
    public synchronized List<FakePartition> createTopic(String name, int partitions) {
        var created = IntStream.range(0, partitions)
                .mapToObj(i -> new FakePartition(this, i % 3 + 1))
                .toList();
        topics.put(name, new Topic("id-" + ++lastId, created, new HashMap<>()));
        answerFetches();
        return created;
    }

    /** Its leader, at first broker 1, coordinates everything. */
    public synchronized FakePartition coordinatorPartition() {
        return topics.containsKey(COORDINATOR_TOPIC)
                ? topic(COORDINATOR_TOPIC).partitions().get(0)
                : createTopic(COORDINATOR_TOPIC, 1).get(0);
    }

    public synchronized void deleteTopic(String name) {
        topics.remove(name);
        answerFetches();
    }

    Topic topic(String name) {
        if (!topics.containsKey(name)) {
            throw new ApiException(ErrorCode.UNKNOWN_TOPIC_OR_PARTITION, "There is no topic '" + name + "'.");
        }
        return topics.get(name);
    }

    static ApiException noRight() {
        return new ApiException(ErrorCode.NOT_AUTHORIZED, "User:alice has no right to that.");
    }

    TopicMetadata describe(String name) {
        var metadata = TopicMetadata.newBuilder().setName(name);
        try {
            Topic topic = topic(name);
            metadata.setId(topic.id).putAllSettings(topic.settings);
            for (FakePartition partition : topic.partitions) {
                metadata.addPartitions(PartitionMetadata.newBuilder()
                        .setPartition(metadata.getPartitionsCount())
                        .setLeaderId(partition.leader)
                        .setLeaderEpoch(partition.leaderEpoch)
                        .addAllReplicas(List.of(1, 2, 3))
                        .addAllIsr(List.of(1, 2, 3)));
            }
        } catch (ApiException failure) {
            metadata.setError(failure.toProto());
        }
        return metadata.build();
    }

    /** Tells the clients that are waiting to hear of it. */
    public synchronized void announceMoves() {
        moves++;
        for (FakeBroker broker : brokers) {
            broker.awaitingMoves.forEach(Runnable::run);
            broker.awaitingMoves.clear();
        }
    }

    void answerFetches() {
        brokers.forEach(broker -> broker.records.answerFetches());
    }

    @Override
    public void close() {
        brokers.forEach(FakeBroker::kill);
        loops.shutdownGracefully(0, 1, TimeUnit.SECONDS).syncUninterruptibly();
    }
}
