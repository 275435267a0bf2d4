package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.GroupContext;
import io.tideline.coordinator.group.GroupMemory;
import io.tideline.coordinator.group.classic.ClassicSettings;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.coordinator.runtime.FieldReader;
import io.tideline.loop.ManualLoop;
import io.tideline.model.ApiException;
import io.tideline.model.TopicId;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.v1.ErrorCode;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/** One group's whole world: a log that commits at once, a clock and some topics. */
final class Stage extends ManualLoop implements GroupContext {
    final Map<String, String> groupSettings = new HashMap<>();
    static final int SESSION_MS = 45_000;
    static final int INTERVAL_MS = 5_000;
    static final int MAX_SIZE = 600;

    final List<CoordinatorRecord> log = new ArrayList<>();
    ConsumerGroup group = newGroup();
    int maxBatchBytes = 1 << 20;
    /** Appends beyond this many are refused. */
    int appendsLeft = Integer.MAX_VALUE;

    private Map<String, TopicImage> topics = Map.of();
    private int topicsMade;

    /** Creates the topic, or grows it. */
    void setTopic(String name, int partitions) {
        TopicId id = topics.containsKey(name) ? topics.get(name).id() : new TopicId(1, ++topicsMade);
        topics = new TreeMap<>(topics);
        topics.put(
                name,
                new TopicImage(
                        name,
                        id,
                        0,
                        Map.of(),
                        Collections.nCopies(partitions, PartitionState.initial(List.of(1), 1)),
                        Optional.empty()));
        group.onTopicsChanged();
    }

    void deleteTopic(String name) {
        topics = new TreeMap<>(topics);
        topics.remove(name);
        group.onTopicsChanged();
    }

    void failOver() {
        failOverWith(log);
    }

    void failOverWith(List<CoordinatorRecord> survivors) {
        group.stop(new ApiException(ErrorCode.NOT_COORDINATOR, "moved"));
        group = newGroup();
        survivors.forEach(this::apply);
        group.start();
    }

    @Override
    public String id() {
        return "readers";
    }

    @Override
    public void append(List<CoordinatorRecord> changes) {
        if (changes.stream().mapToInt(CoordinatorRecord::sizeInBytes).sum() > maxBatchBytes) {
            throw new ApiException(ErrorCode.BATCH_TOO_LARGE, "too large");
        }
        if (!changes.isEmpty() && appendsLeft-- <= 0) {
            throw new ApiException(ErrorCode.UNAVAILABLE, "too few replicas");
        }
        log.addAll(changes);
        changes.forEach(this::apply);
    }

    @Override
    public FeatureLevel level() {
        return FeatureLevel.LATEST;
    }

    @Override
    public int coordinatorEpoch() {
        return 0;
    }

    @Override
    public Map<String, TopicImage> topics() {
        return topics;
    }

    private ConsumerGroup newGroup() {
        return new ConsumerGroup(
                this,
                new ConsumerPolicy(SESSION_MS, INTERVAL_MS, MAX_SIZE),
                MigrationPolicy.BIDIRECTIONAL,
                new ClassicSettings(0, 1, 60_000, 10),
                new GroupMemory(128 << 20));
    }

    private void apply(CoordinatorRecord change) {
        FieldReader key = FieldReader.plain(ByteBuffer.wrap(change.key()));
        key.string();
        group.apply(key, change.value() == null ? null : ByteBuffer.wrap(change.value()));
    }

    @Override
    public Map<String, String> settings() {
        return groupSettings;
    }
}
