package io.tideline.coordinator.group;

import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.cluster.image.LiveSettings;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.consumer.ConsumerGroup;
import io.tideline.coordinator.group.consumer.ConsumerGroupHeartbeat;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.ManualCoordinatorLog;
import io.tideline.coordinator.runtime.ReplayedRecord;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.TopicId;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.TopicMirror;
import io.tideline.replication.txn.TransactionCheck.TxnProducer;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;

/** A {@link GroupCoordinatorShard} on a log in memory. */
final class GroupShardRig extends ManualCoordinatorLog {
    static final long RETENTION_MS = 3_600_000;
    static final long CHECK_MS = 60_000;

    /** A marker has no change. */
    private record Logged(
            long offset, long timeMs, CoordinatorRecord change, OptionalLong producerId, boolean commits) {}

    private final List<GroupProtocol> protocols;
    private final List<Logged> log = new ArrayList<>();
    private final Map<String, TopicImage> topics = new TreeMap<>();
    private long counter;

    final GroupMemory offsetMemory = new GroupMemory(16 << 20);
    GroupCoordinatorShard table;
    boolean refusing;
    int maxBatchBytes = 1 << 20;

    /** It takes effect at the next failover. */
    FeatureLevel level = FeatureLevel.LATEST;

    GroupShardRig(GroupProtocol... protocols) {
        super(1_700_000_000_000L);
        this.protocols = List.of(protocols);
        createTopic("orders");
        createTopic("refunds");
        load();
    }

    /** Unannounced, as if no coordinator ran. */
    void createTopic(String name) {
        topics.put(
                name,
                new TopicImage(
                        name,
                        new TopicId(1, counter++),
                        0,
                        Map.of(),
                        Collections.nCopies(2, PartitionState.initial(List.of(1), 1)),
                        Optional.empty()));
    }

    void mirror(String name, boolean promoted) {
        TopicImage topic = topics.get(name);
        var link = new TopicMirror("move", new TopicId(9, 9), promoted);
        topics.put(name, new TopicImage(name, topic.id(), 0, topic.settings(), topic.partitions(), Optional.of(link)));
    }

    TopicId idOf(String topic) {
        return topics.get(topic).id();
    }

    void failOver() {
        table.stop(new ApiException(ErrorCode.NOT_COORDINATOR, "It has moved."));
        load();
    }

    /** Keeps each key's last record that was not aborted. No transaction may be open. */
    void compact() {
        Map<Long, Boolean> fates = new HashMap<>();
        Set<ByteBuffer> keys = new HashSet<>();
        for (int i = log.size() - 1; i >= 0; i--) {
            Logged record = log.get(i);
            if (record.change() == null) {
                fates.put(record.producerId().getAsLong(), record.commits());
            } else if ((record.producerId().isPresent()
                            && !fates.get(record.producerId().getAsLong()))
                    || !keys.add(ByteBuffer.wrap(record.change().key()))) {
                log.remove(i);
            }
        }
    }

    OffsetManager offsets() {
        return table.offsets();
    }

    /** Joins a group of the consumer protocol, and throws if it is refused. */
    void join(String group, String member, ConsumerGroupHeartbeat.Update update) {
        var heartbeat = new ConsumerGroupHeartbeat(member, 0, 0, update, Set.of(), false);
        ConsumerGroup.heartbeat(table, group, heartbeat, Reply.of(answer -> {}, failure -> {
            throw failure;
        }));
    }

    static TxnProducer producerOf(long producerId) {
        return new TxnProducer("writer", producerId, (short) 0, true);
    }

    void endTransaction(long producerId, boolean commit) {
        write(null, OptionalLong.of(producerId), commit);
    }

    @Override
    public void append(List<CoordinatorRecord> changes) {
        if (refusing) {
            throw new ApiException(ErrorCode.UNAVAILABLE, "Too few replicas are in sync.");
        }
        if (changes.stream().mapToInt(CoordinatorRecord::sizeInBytes).sum() > maxBatchBytes) {
            throw new ApiException(ErrorCode.BATCH_TOO_LARGE, "The batch is too large.");
        }
        changes.forEach(change -> write(change, OptionalLong.empty(), false));
    }

    @Override
    public void appendInTransaction(TxnProducer producer, List<CoordinatorRecord> changes) {
        changes.forEach(change -> write(change, OptionalLong.of(producer.producerId()), false));
    }

    private void load() {
        beginEpoch();
        MetadataImage view = new MetadataImage(
                "c",
                level,
                null,
                null,
                null,
                Map.of(),
                Map.of(),
                Map.of(),
                Map.of(),
                topics,
                List.of(),
                List.of(),
                AccessRules.NONE,
                LiveSettings.NONE,
                Map.of());
        table = new GroupCoordinatorShard(
                this, protocols, new OffsetPolicy(10, RETENTION_MS, CHECK_MS), offsetMemory, () -> view);
        log.forEach(this::apply);
        table.start();
    }

    private void write(CoordinatorRecord change, OptionalLong producerId, boolean commits) {
        log.add(new Logged(counter++, nowMs(), change, producerId, commits));
        apply(log.get(log.size() - 1));
    }

    private void apply(Logged record) {
        CoordinatorRecord change = record.change();
        if (change == null) {
            table.onTransactionEnd(record.producerId().getAsLong(), record.commits());
        } else {
            ByteBuffer value = change.value() == null ? null : ByteBuffer.wrap(change.value());
            table.apply(new ReplayedRecord(
                    record.offset(), record.timeMs(), ByteBuffer.wrap(change.key()), value, record.producerId()));
        }
    }
}
