package io.tideline.sim;

import com.google.common.collect.Maps;
import io.tideline.coordinator.access.Acl;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.record.BatchView;
import io.tideline.server.mirror.source.SourceAcls;
import io.tideline.server.mirror.source.SourceCluster;
import io.tideline.server.mirror.source.SourceCommits;
import io.tideline.server.mirror.source.SourceConfig;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceGroup;
import io.tideline.server.mirror.source.SourceMetadata;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.server.mirror.source.SourceSettings;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The cluster that simulated mirrors copy. Its answers are late, and it may be down or lose some of them. */
final class SimSource implements SourceCluster.Connector {
    static final int BROKERS = 2;
    static final SourceConfig CONFIG = new SourceConfig(
            List.of(Address.parse("source:9092")),
            Map.of(
                    "security.protocol",
                    "SASL_PLAINTEXT",
                    "sasl.mechanism",
                    "PLAIN",
                    "sasl.username",
                    "mirror",
                    "sasl.password",
                    "hunter2"));

    private static final int MAX_DELAY_MS = 5;
    private static final int POLL_MS = 50;

    private record Topic(TopicId id, int replicas, Map<String, String> settings, List<SimSourceLog> logs) {}

    private final RandomGenerator random;
    private final Loop loop;
    private final Map<String, Topic> topics = new TreeMap<>();
    private final Map<String, SourceCommits> commits = new TreeMap<>();
    private final Map<String, SourceGroup> groups = new TreeMap<>();
    private final Map<PartitionName, SourceFetch.Cause> refusals = new HashMap<>();
    private SourceAcls acls = SourceAcls.NOT_ENFORCED;
    private String clusterId = "source";
    private Runnable afterOffsets = () -> {};
    private boolean down;
    private int losesOneIn = Integer.MAX_VALUE;
    private int maxFetchBytes = Integer.MAX_VALUE;
    private int fetches;
    private int openBuffers;
    private int connections;

    SimSource(Scheduler scheduler, RandomGenerator random) {
        this.random = random;
        this.loop = scheduler.newLane();
    }

    /** Creates a topic, in place of any of that name, and returns its partitions. */
    List<SimSourceLog> createTopic(String name, int partitions, int replicas, Map<String, String> settings) {
        List<SimSourceLog> logs =
                Stream.generate(SimSourceLog::new).limit(partitions).collect(Collectors.toList());
        Map<String, String> inEffect = new TreeMap<>(Map.of("retention.ms", "-1"));
        inEffect.putAll(settings);
        topics.put(name, new Topic(TopicId.random(random), replicas, inEffect, logs));
        return logs;
    }

    void deleteTopic(String name) {
        topics.remove(name);
    }

    void addPartition(String topic) {
        topics.get(topic).logs().add(new SimSourceLog());
    }

    /** The caller may change them. */
    Map<String, String> settingsOf(String topic) {
        return topics.get(topic).settings();
    }

    void commit(String group, PartitionName partition, long offset, int leaderEpoch) {
        Map<PartitionName, SourceCommits.Commit> offsets =
                new HashMap<>(commits.containsKey(group) ? commits.get(group).offsets() : Map.of());
        offsets.put(partition, new SourceCommits.Commit(offset, leaderEpoch, ""));
        setGroup(new SourceGroup(group, SourceGroup.Kind.CONSUMER, false), new SourceCommits(offsets, Set.of()));
    }

    void setGroup(SourceGroup group, SourceCommits offsets) {
        groups.put(group.id(), group);
        commits.put(group.id(), offsets);
    }

    void setAcls(SourceAcls all) {
        acls = all;
    }

    void setAcls(Acl... all) {
        acls = new SourceAcls(true, new LinkedHashSet<>(List.of(all)), List.of());
    }

    /** An old format shows only in a fetch that has room for the partition's first batch. */
    void refuseFetches(PartitionName partition, SourceFetch.Cause cause) {
        refusals.put(partition, cause);
    }

    String clusterId() {
        return clusterId;
    }

    void becomeAnotherCluster() {
        clusterId = "another";
    }

    void setDown(boolean isDown) {
        down = isDown;
    }

    /** Runs {@code change} once, right after the logs' bounds have next been read for an answer. */
    void afterNextOffsets(Runnable change) {
        afterOffsets = () -> {
            afterOffsets = () -> {};
            change.run();
        };
    }

    void loseOneAnswerIn(int count) {
        losesOneIn = count;
    }

    void limitFetchesTo(int bytes) {
        maxFetchBytes = bytes;
    }

    int fetches() {
        return fetches;
    }

    int openBuffers() {
        return openBuffers;
    }

    int connections() {
        return connections;
    }

    @Override
    public SourceCluster open(SourceConfig config) {
        connections++;
        return new Client();
    }

    private Optional<SimSourceLog> logOf(PartitionName name) {
        return Optional.ofNullable(topics.get(name.topic()))
                .filter(topic -> name.partition() < topic.logs().size())
                .map(topic -> topic.logs().get(name.partition()));
    }

    private <T> void answer(Reply<T> reply, Supplier<T> result) {
        loop.schedule(random.nextInt(MAX_DELAY_MS), () -> {
            if (down || random.nextInt(losesOneIn) == 0) {
                reply.fail(new ApiException(ErrorCode.UNAVAILABLE, "The source does not answer."));
            } else {
                T found = result.get();
                loop.schedule(random.nextInt(MAX_DELAY_MS), () -> reply.ok(found));
            }
        });
    }

    private SourceFetch read(int broker, List<SourcePosition> positions, int maxBytes) {
        Map<PartitionName, SourceFetch.Result> results = new LinkedHashMap<>();
        List<ByteBuffer> buffers = new ArrayList<>();
        int left = Math.min(maxBytes, maxFetchBytes);
        for (SourcePosition position : positions) {
            SimSourceLog log = logOf(position.partition())
                    .filter(found ->
                            topics.get(position.partition().topic()).id().equals(position.topicId()))
                    .orElse(null);
            SourceFetch.Result result = log == null
                    ? new SourceFetch.Refused(SourceFetch.Cause.UNKNOWN_TOPIC, "The topic is unknown.")
                    : log.fetch(broker, position, left);
            SourceFetch.Cause refusal = refusals.get(position.partition());
            if (refusal != null && (refusal != SourceFetch.Cause.OLD_FORMAT || left > 0)) {
                result = new SourceFetch.Refused(refusal, "The fetch is refused.");
            }
            if (result instanceof SourceFetch.Batches batches) {
                left -= batches.bytes().remaining();
                buffers.add(batches.bytes());
            }
            results.put(position.partition(), result);
        }
        fetches++;
        openBuffers++;
        return new SourceFetch(results, () -> {
            openBuffers--;
            // A broker that still used the buffer would now store or send rubbish.
            buffers.forEach(buffer -> buffer.put(0, new byte[buffer.limit()]));
        });
    }

    private final class Client implements SourceCluster {
        @Override
        public void metadata(Reply<SourceMetadata> reply) {
            answer(
                    reply,
                    () -> new SourceMetadata(
                            clusterId,
                            new TreeMap<>(Map.of(1, Address.parse("source1:9092"), 2, Address.parse("source2:9092"))),
                            new TreeMap<>(Maps.transformEntries(
                                    topics,
                                    (name, topic) -> new SourceMetadata.Topic(
                                            name,
                                            topic.id(),
                                            false,
                                            topic.logs().stream()
                                                    .map(log -> new SourceMetadata.Partition(
                                                            log.leader(), log.epoch(), topic.replicas()))
                                                    .toList())))));
        }

        @Override
        public void fetch(
                int broker, List<SourcePosition> positions, int maxBytes, int maxWaitMs, Reply<SourceFetch> reply) {
            boolean idle = positions.stream()
                    .allMatch(position -> logOf(position.partition())
                            .filter(log -> log.end() == position.offset() && log.leader() == broker)
                            .isPresent());
            if (idle && maxWaitMs > 0 && !down) {
                loop.schedule(POLL_MS, () -> fetch(broker, positions, maxBytes, maxWaitMs - POLL_MS, reply));
            } else {
                answer(reply, () -> read(broker, positions, maxBytes));
            }
        }

        @Override
        public void offsets(Collection<PartitionName> partitions, Reply<Map<PartitionName, SourceOffsets>> reply) {
            answer(reply, () -> {
                Map<PartitionName, SourceOffsets> found = new LinkedHashMap<>();
                partitions.forEach(name -> logOf(name).ifPresent(log -> found.put(name, log.offsets())));
                afterOffsets.run();
                return found;
            });
        }

        @Override
        public void topicSettings(Collection<String> names, Reply<Map<String, SourceSettings>> reply) {
            answer(
                    reply,
                    () -> new TreeMap<>(Maps.transformValues(
                            Maps.filterKeys(topics, names::contains),
                            topic -> new SourceSettings(
                                    new TreeMap<>(topic.settings()),
                                    new TreeSet<>(topic.settings().keySet())))));
        }

        @Override
        public void acls(Reply<SourceAcls> reply) {
            answer(reply, () -> acls);
        }

        @Override
        public void groups(Reply<List<SourceGroup>> reply) {
            answer(reply, () -> List.copyOf(groups.values()));
        }

        @Override
        public void groupOffsets(Collection<String> ids, Reply<Map<String, SourceCommits>> reply) {
            answer(reply, () -> new TreeMap<>(Maps.filterKeys(commits, ids::contains)));
        }

        @Override
        public void sizes(Reply<Map<PartitionName, Long>> reply) {
            answer(reply, () -> {
                Map<PartitionName, Long> sizes = new HashMap<>();
                topics.forEach((name, topic) -> topic.logs()
                        .forEach(log -> sizes.put(
                                new PartitionName(name, topic.logs().indexOf(log)),
                                log.batches().stream()
                                        .mapToLong(BatchView::sizeInBytes)
                                        .sum())));
                return sizes;
            });
        }

        @Override
        public void users(Reply<List<String>> reply) {
            answer(reply, List::of);
        }

        @Override
        public void close() {
            connections--;
        }
    }
}
