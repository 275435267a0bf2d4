package io.tideline.coordinator.cluster;

import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.LiveSettings;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicDeletionMarker;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.log.config.LogConfig;
import io.tideline.log.config.LogSettings;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.model.TopicNames;
import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.state.LocalAssignments;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.Peer;
import io.tideline.replication.state.ReplicaAssignment;
import io.tideline.replication.state.ThrottlePlan;
import io.tideline.settings.SettingException;
import io.tideline.settings.Settings;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The resolver of which replicas the metadata assigns to this broker, and with what log settings. */
public final class LocalAssignmentResolver {
    /** For a topic whose settings this broker cannot read. The defaults could delete what those settings keep. */
    private static final Map<String, String> KEEP_EVERYTHING =
            Map.of("cleanup.policy", "delete", "retention.ms", "-1", "retention.bytes", "-1");

    private final int brokerId;
    private final Settings fileSettings;

    private LiveSettings lastLive = LiveSettings.NONE;
    private Map<String, String> liveOverrides = Map.of();
    private ThrottlePlan throttles = ThrottlePlan.NONE;
    /** The last image's log configs, by topic overrides. Parsing them costs more than the rest of a small image. */
    private Map<Map<String, String>, LogConfig> lastConfigs = Map.of();

    private Map<String, TopicImage> lastTopics = Map.of();
    private Map<PartitionName, ReplicaAssignment> held = Map.of();
    private Map<PartitionName, ReplicaAssignment> released = Map.of();

    private Optional<String> unreadableSettings = Optional.empty();

    public LocalAssignmentResolver(int brokerId, Settings fileSettings) {
        this.brokerId = brokerId;
        this.fileSettings = fileSettings;
    }

    public LocalAssignments resolve(MetadataImage view, long brokerEpoch) {
        Map<Integer, Peer> peers = new TreeMap<>();
        for (BrokerRegistration broker : view.liveBrokers()) {
            peers.put(broker.id(), new Peer(broker.id(), broker.epoch(), broker.grpcAddress(), !broker.stopping()));
        }
        Set<TopicId> deleted = new LinkedHashSet<>();
        for (TopicDeletionMarker deletionMarker : view.deletionMarkers()) {
            if (deletionMarker.broker() == brokerId) {
                deleted.add(deletionMarker.topic());
            }
        }
        updateAssignments(view.topics(), view.settings());
        return new LocalAssignments(
                new LiveBrokers(view.clusterId(), view.level(), brokerEpoch, peers),
                held,
                deleted,
                released,
                throttles);
    }

    /** Why some topic's settings could not be read in the last image, if any could not. */
    public Optional<String> unreadableSettings() {
        return unreadableSettings;
    }

    /** Skips unchanged topics: a failover begins with several images that change only brokers, while clients wait. */
    @SuppressWarnings("ReferenceEquality")
    private void updateAssignments(Map<String, TopicImage> topics, LiveSettings live) {
        if (topics != lastTopics || live != lastLive) {
            Map<String, String> overrides = live.inEffectOn(brokerId);
            if (!overrides.equals(liveOverrides)) {
                liveOverrides = overrides;
                lastConfigs = Map.of();
            }
            unreadableSettings = Optional.empty();
            held = assignmentsIn(
                    topics,
                    state -> state.replicas().contains(brokerId)
                            && !state.released().contains(brokerId));
            released = assignmentsIn(topics, state -> state.released().contains(brokerId));
            try {
                throttles = new ThrottleResolver(brokerId, live).resolve(topics.values());
            } catch (SettingException e) {
                unreadableSettings = Optional.of("a replication throttle: " + e.getMessage());
            }
            lastTopics = topics;
            lastLive = live;
        }
    }

    private Map<PartitionName, ReplicaAssignment> assignmentsIn(
            Map<String, TopicImage> topics, Predicate<PartitionState> wanted) {
        Map<Map<String, String>, LogConfig> configs = new HashMap<>();
        Map<PartitionName, ReplicaAssignment> assignments = new LinkedHashMap<>();
        for (TopicImage topic : topics.values()) {
            LogConfig config;
            try {
                config = configs.computeIfAbsent(topic.settings(), this::configFor);
            } catch (SettingException e) {
                unreadableSettings = Optional.of("topic '%s': %s".formatted(topic.name(), e.getMessage()));
                config = LogSettings.resolve(fileSettings, TopicSettings.SET.parse(KEEP_EVERYTHING));
            }
            if (TopicNames.isInternal(topic.name())) {
                config = config.forInternalTopic();
            }
            for (int partition = 0; partition < topic.partitions().size(); partition++) {
                PartitionState state = topic.partitions().get(partition);
                if (wanted.test(state)) {
                    PartitionName name = topic.partitionName(partition);
                    assignments.put(name, new ReplicaAssignment(name, topic.id(), state, config, topic.mirror()));
                }
            }
        }
        lastConfigs = configs;
        return assignments;
    }

    private LogConfig configFor(Map<String, String> overrides) {
        LogConfig known = lastConfigs.get(overrides);
        return known != null
                ? known
                : LogSettings.resolve(fileSettings.overriddenBy(liveOverrides), TopicSettings.SET.parse(overrides));
    }
}
