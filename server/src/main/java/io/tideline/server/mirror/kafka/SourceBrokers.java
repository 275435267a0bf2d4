package io.tideline.server.mirror.kafka;

import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.model.TopicId;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceMetadata.Partition;
import io.tideline.server.mirror.source.SourceMetadata.Topic;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.v1.ErrorCode;
import java.util.ArrayDeque;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.common.message.MetadataRequestData;
import org.apache.kafka.common.message.MetadataResponseData;
import org.apache.kafka.common.protocol.ApiMessage;
import org.jspecify.annotations.Nullable;

/** The brokers of a source as its metadata lists them, and the choice of one to ask. It belongs to one loop. */
final class SourceBrokers {
    /** After this long, a request that any broker can serve tries no further one. */
    private static final long SEARCH_NANOS = TimeUnit.SECONDS.toNanos(7);

    private static final long AVOID_NANOS = TimeUnit.SECONDS.toNanos(30);
    private static final int MAX_PARTITIONS = 2_000_000;

    private final List<Address> bootstrap;
    private final SourceConnections connections;
    private Map<Integer, Address> brokers = Map.of();
    /**
     * The live brokers, which take turns at giving metadata. One that is cut off from its controller goes on giving old
     * metadata, in which it still leads partitions, and those would look quiet.
     */
    private final Deque<Address> turns = new ArrayDeque<>();

    private final Map<Address, Long> failedAtNanos = new HashMap<>();

    SourceBrokers(List<Address> bootstrap, SourceConnections connections) {
        this.bootstrap = bootstrap;
        this.connections = connections;
    }

    /** @param topics null for all. A topic that does not exist is never created */
    CompletableFuture<SourceMetadata> describe(@Nullable Collection<String> topics) {
        if (!turns.isEmpty()) {
            turns.add(turns.remove());
        }
        var request = new MetadataRequestData()
                .setAllowAutoTopicCreation(false)
                .setTopics(
                        topics == null
                                ? null
                                : topics.stream()
                                        .map(name -> new MetadataRequestData.MetadataRequestTopic().setName(name))
                                        .toList());
        return askAny(new SourceRequest<>(request, 11, 12, MetadataResponseData.class))
                .thenApply(this::learn);
    }

    CompletableFuture<Address> addressOf(int broker) {
        Address known = brokers.get(broker);
        return known != null
                ? CompletableFuture.completedFuture(known)
                : describe(List.of())
                        .thenApply(metadata -> Optional.ofNullable(
                                        metadata.brokers().get(broker))
                                .orElseThrow(
                                        () -> SourceErrors.unavailable("The source's broker " + broker + " is down.")));
    }

    <R extends ApiMessage> CompletableFuture<R> ask(int broker, SourceRequest<R> request) {
        return addressOf(broker).thenCompose(address -> connections.ask(address, request));
    }

    <R extends ApiMessage> CompletableFuture<R> askAny(SourceRequest<R> request) {
        long nowNanos = System.nanoTime();
        failedAtNanos.values().removeIf(failedAt -> nowNanos - failedAt > AVOID_NANOS);
        List<Address> candidates = Stream.concat(turns.stream(), bootstrap.stream())
                .distinct()
                .sorted(Comparator.comparing(failedAtNanos::get, Comparator.nullsFirst(Long::compare)))
                .toList();
        return askInTurn(request, candidates.iterator(), nowNanos);
    }

    private <R extends ApiMessage> CompletableFuture<R> askInTurn(
            SourceRequest<R> request, Iterator<Address> addresses, long startNanos) {
        Address address = addresses.next();
        return connections
                .ask(address, request)
                .thenApply(response -> {
                    failedAtNanos.remove(address);
                    return response;
                })
                .exceptionallyCompose(thrown -> {
                    failedAtNanos.put(address, System.nanoTime());
                    ApiException failure = SourceErrors.of(thrown);
                    return failure.code() == ErrorCode.UNAVAILABLE
                                    && addresses.hasNext()
                                    && System.nanoTime() - startNanos < SEARCH_NANOS
                            ? askInTurn(request, addresses, startNanos)
                            : CompletableFuture.failedFuture(failure);
                });
    }

    private SourceMetadata learn(MetadataResponseData response) {
        if (response.brokers().isEmpty() || response.clusterId() == null) {
            throw SourceErrors.unavailable("The source lists no brokers yet.");
        }
        Map<Integer, Address> alive = new TreeMap<>();
        response.brokers().forEach(broker -> alive.put(broker.nodeId(), new Address(broker.host(), broker.port())));
        brokers = Collections.unmodifiableMap(alive);
        turns.retainAll(alive.values());
        alive.values().stream().filter(address -> !turns.contains(address)).forEach(turns::add);
        checkPartitionNumbers(response);
        Map<String, Topic> topics = new TreeMap<>();
        for (MetadataResponseData.MetadataResponseTopic topic : response.topics()) {
            if (topic.name() != null && !topic.partitions().isEmpty()) {
                topics.put(topic.name(), topicOf(topic));
            }
        }
        return new SourceMetadata(response.clusterId(), brokers, Collections.unmodifiableMap(topics));
    }

    /** The partitions that a topic leaves out are filled in, so a senseless number would fill the heap. */
    private static void checkPartitionNumbers(MetadataResponseData response) {
        long total = response.topics().stream()
                .mapToLong(topic -> topic.partitions().stream()
                        .mapToLong(partition -> Integer.toUnsignedLong(partition.partitionIndex()) + 1)
                        .max()
                        .orElse(0))
                .sum();
        if (total > MAX_PARTITIONS) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "The source claims to have %d partitions, and a mirror reads at most %d."
                            .formatted(total, MAX_PARTITIONS));
        }
    }

    /** A broker on ZooKeeper may hear of a new topic's partitions in any order. Those that it lacks have no leader. */
    private static Topic topicOf(MetadataResponseData.MetadataResponseTopic topic) {
        var listed = new TreeMap<Integer, Partition>();
        topic.partitions()
                .forEach(partition -> listed.put(
                        partition.partitionIndex(),
                        new Partition(
                                partition.leaderId(),
                                partition.leaderEpoch(),
                                partition.replicaNodes().size())));
        var unknown = new Partition(
                SourceMetadata.NO_LEADER,
                SourcePosition.NO_EPOCH,
                listed.lastEntry().getValue().replicas());
        return new Topic(
                topic.name(),
                new TopicId(
                        topic.topicId().getMostSignificantBits(),
                        topic.topicId().getLeastSignificantBits()),
                topic.isInternal(),
                IntStream.rangeClosed(0, listed.lastKey())
                        .mapToObj(number -> listed.getOrDefault(number, unknown))
                        .toList());
    }
}
