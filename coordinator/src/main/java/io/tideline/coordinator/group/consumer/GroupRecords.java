package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.group.classic.JoinGroupProtocol;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.coordinator.runtime.FieldWriter;
import io.tideline.model.TopicId;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The records of one consumer group in {@code __consumer_offsets}, in Kafka's format. */
record GroupRecords(String group) {
    static final int EPOCH = 3;
    static final int MEMBER_METADATA = 5;
    static final int TARGET_EPOCH = 6;
    static final int TARGET = 7;
    static final int CURRENT_ASSIGNMENT = 8;
    static final Set<Integer> KEY_TYPES = Set.of(EPOCH, MEMBER_METADATA, TARGET_EPOCH, TARGET, CURRENT_ASSIGNMENT);

    private static final int VERSION = 0;
    /** Kafka gives no structure here a second tagged field. */
    private static final int KAFKA_TAG = 0;
    /** This field is ours. Its number is far from Kafka's, whose readers skip it. */
    private static final int SESSION_TIMEOUT_TAG = 10_000;

    private static final int ABSENT = 0;
    private static final int PRESENT = 1;

    private static final int STABLE = 0;
    private static final int REVOKING = 1;
    private static final int WAITING = 2;

    CoordinatorRecord epoch(int epoch, long topicsHash) {
        return change(key(EPOCH), epochWith(epoch, topicsHash));
    }

    CoordinatorRecord targetEpoch(int epoch, long nowMs) {
        return change(key(TARGET_EPOCH), epochWith(epoch, nowMs));
    }

    CoordinatorRecord metadata(String member, ConsumerMemberMetadata metadata) {
        SortedMap<Integer, Consumer<FieldWriter>> tags = new TreeMap<>();
        tags.put(KAFKA_TAG, field -> writeClassic(field, metadata.classic()));
        if (metadata.sessionTimeoutMs() != 0) {
            tags.put(SESSION_TIMEOUT_TAG, field -> field.int32(metadata.sessionTimeoutMs()));
        }
        return change(
                key(MEMBER_METADATA).string(member),
                value().string(metadata.instanceId())
                        .string(metadata.rackId())
                        .string(metadata.clientId())
                        .string(metadata.host())
                        .array(metadata.subscription().topics(), FieldWriter::string)
                        .string(metadata.subscription().pattern())
                        .int32(metadata.rebalanceTimeoutMs())
                        .string(Objects.toString(metadata.assignor(), null))
                        .tags(tags));
    }

    CoordinatorRecord target(String member, NavigableSet<TopicIdPartition> partitions) {
        return change(
                key(TARGET).string(member),
                value().array(
                                byTopic(partitions),
                                (out, topic) -> writeTopic(out, topic).noTags())
                        .noTags());
    }

    CoordinatorRecord currentAssignment(String member, CurrentAssignment current) {
        int state = current.isRevoking() ? REVOKING : current.waiting() ? WAITING : STABLE;
        FieldWriter value =
                value().int32(current.epoch()).int32(current.heardEpoch()).int8(state);
        writeHeld(value, current.assigned());
        writeHeld(value, current.revoking());
        return change(key(CURRENT_ASSIGNMENT).string(member), value.noTags());
    }

    List<CoordinatorRecord> removalOf(String member) {
        return List.of(CURRENT_ASSIGNMENT, TARGET, MEMBER_METADATA).stream()
                .map(type ->
                        CoordinatorRecord.deletionOf(key(type).string(member).toBytes()))
                .toList();
    }

    /** The tombstones of a group without members. The group epoch goes last, so that it is never below the target assignment's. */
    List<CoordinatorRecord> deletion() {
        return List.of(
                CoordinatorRecord.deletionOf(key(TARGET_EPOCH).toBytes()),
                CoordinatorRecord.deletionOf(key(EPOCH).toBytes()));
    }

    /**
     * @param key a reader placed just after the group id
     */
    static void apply(FieldReader key, @Nullable ByteBuffer value, ConsumerGroupState groupState) {
        switch (key.version()) {
            case EPOCH -> groupState.setEpoch(read(value, GroupRecords::readEpoch));
            case TARGET_EPOCH -> groupState.setTargetEpoch(read(value, FieldReader::int32));
            case MEMBER_METADATA -> groupState.setMetadata(key.string(), read(value, GroupRecords::readMemberMetadata));
            case TARGET ->
                groupState.setTarget(
                        key.string(),
                        read(value, in -> new TreeSet<>(readHeld(in, 0).keySet())));
            case CURRENT_ASSIGNMENT ->
                groupState.setCurrentAssignment(key.string(), read(value, GroupRecords::readCurrentAssignment));
            default -> throw new IllegalArgumentException("a consumer group has no record of type " + key.version());
        }
    }

    static <T> @Nullable T read(@Nullable ByteBuffer value, Function<FieldReader, T> reader) {
        return value == null ? null : reader.apply(FieldReader.value(value, VERSION, VERSION));
    }

    static ConsumerGroupState.Epoch readEpoch(FieldReader in) {
        return new ConsumerGroupState.Epoch(in.int32(), readTag(in, FieldReader::int64, 0L));
    }

    static ConsumerMemberMetadata readMemberMetadata(FieldReader in) {
        String instanceId = in.nullableString();
        String rackId = in.nullableString();
        String clientId = in.string();
        String host = in.string();
        var subscription = new Subscription(
                List.copyOf(new TreeSet<>(in.array(FieldReader::string))),
                Objects.requireNonNullElse(in.nullableString(), ""));
        int rebalanceTimeoutMs = in.int32();
        Optional<Assignor> assignor = Assignor.named(Objects.requireNonNullElse(in.nullableString(), ""));
        Map<Integer, FieldReader> tags = new TreeMap<>();
        in.tags(tags::put);
        FieldReader sessionTimeout = tags.get(SESSION_TIMEOUT_TAG);
        return new ConsumerMemberMetadata(
                instanceId,
                rackId,
                clientId,
                host,
                subscription,
                rebalanceTimeoutMs,
                assignor.orElse(null),
                sessionTimeout == null ? 0 : sessionTimeout.int32(),
                Optional.ofNullable(tags.get(KAFKA_TAG))
                        .flatMap(GroupRecords::readClassic)
                        .orElse(null));
    }

    private static Optional<ClassicMemberDetails> readClassic(FieldReader in) {
        return in.int8() == ABSENT
                ? Optional.empty()
                : Optional.of(new ClassicMemberDetails(in.int32(), in.array(GroupRecords::readProtocol)));
    }

    private static JoinGroupProtocol readProtocol(FieldReader in) {
        var protocol = new JoinGroupProtocol(in.string(), in.bytes());
        in.skipTags();
        return protocol;
    }

    private static void writeClassic(FieldWriter out, @Nullable ClassicMemberDetails classic) {
        if (classic == null) {
            out.int8(ABSENT);
        } else {
            out.int8(PRESENT)
                    .int32(classic.sessionTimeoutMs())
                    .array(
                            classic.protocols(),
                            (item, protocol) -> item.string(protocol.name())
                                    .bytes(protocol.metadata())
                                    .noTags())
                    .noTags();
        }
    }

    static CurrentAssignment readCurrentAssignment(FieldReader in) {
        int epoch = in.int32();
        int heardEpoch = in.int32();
        boolean waiting = in.int8() == WAITING;
        return new CurrentAssignment(epoch, heardEpoch, readHeld(in, epoch), readHeld(in, epoch), waiting);
    }

    /** @param fallbackEpoch for a record that does not say since when each partition is held */
    static NavigableMap<TopicIdPartition, Integer> readHeld(FieldReader in, int fallbackEpoch) {
        NavigableMap<TopicIdPartition, Integer> held = new TreeMap<>();
        in.array(topic -> readTopic(topic, fallbackEpoch)).forEach(held::putAll);
        return held;
    }

    private static Map<TopicIdPartition, Integer> readTopic(FieldReader in, int fallbackEpoch) {
        TopicId topic = in.topicId();
        List<Integer> partitions = in.array(FieldReader::int32);
        List<Integer> epochs = readTag(in, field -> field.array(FieldReader::int32), List.of());
        Map<TopicIdPartition, Integer> held = new LinkedHashMap<>();
        for (int i = 0; i < partitions.size(); i++) {
            held.put(new TopicIdPartition(topic, partitions.get(i)), i < epochs.size() ? epochs.get(i) : fallbackEpoch);
        }
        return held;
    }

    private static <T> T readTag(FieldReader in, Function<FieldReader, T> reader, T ifAbsent) {
        List<T> found = new ArrayList<>(1);
        in.tags((tag, field) -> {
            if (tag == KAFKA_TAG) {
                found.add(reader.apply(field));
            }
        });
        return found.isEmpty() ? ifAbsent : found.get(0);
    }

    private static FieldWriter epochWith(int epoch, long tagged) {
        FieldWriter value = value().int32(epoch);
        return tagged == 0 ? value.noTags() : value.tag(KAFKA_TAG, field -> field.int64(tagged));
    }

    private static void writeHeld(FieldWriter value, NavigableMap<TopicIdPartition, Integer> held) {
        value.array(
                byTopic(held.keySet()),
                (out, topic) -> writeTopic(out, topic)
                        .tag(
                                KAFKA_TAG,
                                field -> field.array(
                                        topic, (item, id) -> item.int32(Objects.requireNonNull(held.get(id))))));
    }

    private static FieldWriter writeTopic(FieldWriter out, List<TopicIdPartition> topic) {
        return out.topicId(topic.get(0).topic()).array(topic, (item, id) -> item.int32(id.partition()));
    }

    private static Collection<List<TopicIdPartition>> byTopic(Set<TopicIdPartition> partitions) {
        return TopicIdPartition.byTopic(partitions).values();
    }

    private FieldWriter key(int type) {
        return FieldWriter.plain(type).string(group);
    }

    private static FieldWriter value() {
        return FieldWriter.flexible(VERSION);
    }

    private static CoordinatorRecord change(FieldWriter key, FieldWriter value) {
        return new CoordinatorRecord(key.toBytes(), value.toBytes());
    }
}
