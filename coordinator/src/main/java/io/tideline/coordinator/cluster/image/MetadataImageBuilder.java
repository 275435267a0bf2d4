package io.tideline.coordinator.cluster.image;

import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.cluster.image.ZnodeValues.TopicDefinition;
import io.tideline.coordinator.cluster.store.MetadataStore.Node;
import io.tideline.model.TopicId;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.security.ScramCredential;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The builder that decodes znodes, each only once, into a {@link MetadataImage}. A topic that did not change is the same
 * object in the next image, and so is the map of all topics. Partitions that changed together and are alike share one
 * state object: a failover leaves thousands of partitions in a handful of states.
 */
final class MetadataImageBuilder {
    private final Map<String, Node> singletons = new HashMap<>();
    private final Map<Integer, Versioned<BrokerRegistration>> registrations = new TreeMap<>();
    private final Map<Integer, WaitingBroker> waiting = new TreeMap<>();
    private final Map<Integer, Long> sessions = new TreeMap<>();
    private final Map<Integer, Versioned<BrokerState>> members = new TreeMap<>();
    private final Map<Integer, Versioned<DecommissionState>> withdrawals = new TreeMap<>();
    private final Map<String, Versioned<TopicDefinition>> definitions = new TreeMap<>();
    private final Map<TopicId, Node> partitionFolders = new HashMap<>();
    private final Map<TopicId, Map<Integer, PartitionState>> partitions = new HashMap<>();
    private final Map<String, TopicDeletionMarker> deletionMarkers = new TreeMap<>();
    private final Map<TopicId, TopicImage> unchangedTopics = new HashMap<>();
    private final Map<Node, PartitionState> statesSinceLastView = new HashMap<>();
    private @Nullable Map<String, TopicImage> allTopicsUnchanged;

    private final Map<String, ScramCredential> credentials = new TreeMap<>();
    private final Map<String, Map.Entry<Acl, Optional<String>>> acls = new TreeMap<>();
    private @Nullable AccessRules unchangedAccess;
    private final Map<String, ZnodeValues.OwnedSettings> settings = new TreeMap<>();
    private @Nullable LiveSettings unchangedSettings;
    private final Map<String, MirrorDefinition> mirrors = new TreeMap<>();

    void put(String path, @Nullable Node node) {
        try {
            decode(path, node);
        } catch (RuntimeException e) {
            throw new UnreadableClusterException(path, e);
        }
    }

    /** Returns the image, or empty if there is no cluster. The znodes put so far must be from one moment. */
    Optional<MetadataImage> build() {
        statesSinceLastView.clear();
        if (!singletons.containsKey(ZnodePaths.CLUSTER)) {
            return Optional.empty();
        }
        FeatureLevel level = singleton(ZnodePaths.CLUSTER, ZnodeValues::toLevel);
        return Optional.of(new MetadataImage(
                singleton(ZnodePaths.CLUSTER, ZnodeValues::toClusterId),
                level,
                level.isAtLeast(FeatureLevel.V2)
                        ? singleton(ZnodePaths.REVISION, versioned(ZnodeValues::toRevision))
                        : new Versioned<>(Revision.NONE, 0),
                singleton(ZnodePaths.CONTROLLER, ZnodeValues::toController),
                singleton(
                        ZnodePaths.BROKER_EPOCH,
                        node -> new Versioned<>(ZnodeValues.toLastBrokerEpoch(node), node.version())),
                frozen(registrations),
                frozen(sessions),
                frozen(members),
                frozen(withdrawals),
                topics(),
                List.copyOf(deletionMarkers.values()),
                orphans(),
                access(),
                settings(),
                frozen(mirrors)));
    }

    Optional<Versioned<BrokerRegistration>> registration(int broker) {
        return Optional.ofNullable(registrations.get(broker));
    }

    Map<Integer, WaitingBroker> waiting() {
        return frozen(waiting);
    }

    /** Paths that this version does not know are ignored, so that a later one may add some. */
    private void decode(String path, @Nullable Node node) {
        int slash = path.indexOf('/', 1);
        if (slash < 0) {
            set(singletons, path, node, Function.identity());
            return;
        }
        String name = path.substring(slash + 1);
        switch (path.substring(0, slash)) {
            case ZnodePaths.REGISTRATIONS -> {
                int broker = Integer.parseInt(name);
                set(registrations, broker, node, versioned(found -> ZnodeValues.toRegistration(broker, found)));
                set(sessions, broker, node, Node::owner);
            }
            case ZnodePaths.MEMBERS -> {
                int broker = Integer.parseInt(name);
                set(members, broker, node, versioned(found -> ZnodeValues.toMember(broker, found)));
            }
            case ZnodePaths.RECOVERY -> {
                int broker = Integer.parseInt(name);
                set(waiting, broker, node, found -> ZnodeValues.toWaiting(broker, found));
            }
            case ZnodePaths.WITHDRAWALS ->
                set(withdrawals, Integer.valueOf(name), node, versioned(ZnodeValues::toDecommissionState));
            case ZnodePaths.TOPICS -> {
                allTopicsUnchanged = null;
                Versioned<TopicDefinition> replaced = definitions.get(name);
                if (replaced != null) {
                    unchangedTopics.remove(replaced.value().id());
                }
                set(definitions, name, node, versioned(ZnodeValues::toTopic));
            }
            case ZnodePaths.PARTITIONS -> decodePartition(name, node);
            case ZnodePaths.TOMBSTONES ->
                set(deletionMarkers, name, node, found -> ZnodePaths.deletionMarkerNamed(name));
            case ZnodePaths.CREDENTIALS -> {
                unchangedAccess = null;
                set(credentials, name, node, AccessValues::toCredential);
            }
            case ZnodePaths.ACLS -> {
                unchangedAccess = null;
                set(acls, name, node, stored -> Map.entry(AccessValues.toAcl(stored), AccessValues.toOrigin(stored)));
            }
            case ZnodePaths.SETTINGS -> {
                unchangedSettings = null;
                set(settings, name, node, ZnodeValues::toSettings);
            }
            case ZnodePaths.MIRRORS -> set(mirrors, name, node, found -> MirrorValues.toMirror(name, found));
            default -> {}
        }
    }

    private void decodePartition(String name, @Nullable Node node) {
        int slash = name.indexOf('/');
        TopicId topic = TopicId.parse(slash < 0 ? name : name.substring(0, slash));
        allTopicsUnchanged = null;
        unchangedTopics.remove(topic);
        if (slash < 0) {
            set(partitionFolders, topic, node, Function.identity());
            return;
        }
        Map<Integer, PartitionState> states = partitions.computeIfAbsent(topic, id -> new TreeMap<>());
        set(states, Integer.valueOf(name.substring(slash + 1)), node, this::sharedState);
        if (states.isEmpty()) {
            partitions.remove(topic);
        }
    }

    private PartitionState sharedState(Node node) {
        return statesSinceLastView.computeIfAbsent(node, ZnodeValues::toPartition);
    }

    private AccessRules access() {
        if (unchangedAccess == null) {
            Map<Acl, String> origins = new HashMap<>();
            acls.values().forEach(acl -> acl.getValue().ifPresent(origin -> origins.put(acl.getKey(), origin)));
            unchangedAccess = new AccessRules(
                    credentials.values(),
                    acls.values().stream().map(Map.Entry::getKey).toList(),
                    origins);
        }
        return unchangedAccess;
    }

    private LiveSettings settings() {
        boolean hasParent = singletons.containsKey(ZnodePaths.SETTINGS);
        if (unchangedSettings == null || unchangedSettings.hasParentZnode() != hasParent) {
            Map<SettingsOwner, Map<String, String>> byOwner = new LinkedHashMap<>();
            settings.values().forEach(stored -> byOwner.put(stored.owner(), stored.values()));
            unchangedSettings = new LiveSettings(Collections.unmodifiableMap(byOwner), hasParent);
        }
        return unchangedSettings;
    }

    private Map<String, TopicImage> topics() {
        if (allTopicsUnchanged == null) {
            Map<String, TopicImage> topics = new TreeMap<>();
            definitions.forEach((name, definition) -> topics.put(
                    name, unchangedTopics.computeIfAbsent(definition.value().id(), id -> topic(name, definition))));
            allTopicsUnchanged = Collections.unmodifiableMap(topics);
        }
        return allTopicsUnchanged;
    }

    private TopicImage topic(String name, Versioned<TopicDefinition> stored) {
        TopicDefinition definition = stored.value();
        Map<Integer, PartitionState> states = partitions.getOrDefault(definition.id(), Map.of());
        List<PartitionState> inOrder = new ArrayList<>();
        for (int partition = 0; partition < definition.partitions(); partition++) {
            PartitionState state = states.get(partition);
            if (state == null) {
                throw new UnreadableClusterException(ZnodePaths.partition(definition.id(), partition), "it is missing");
            }
            inOrder.add(state);
        }
        return new TopicImage(
                name,
                definition.id(),
                stored.version(),
                definition.settings(),
                List.copyOf(inOrder),
                definition.mirror());
    }

    private List<Versioned<String>> orphans() {
        Set<TopicId> owned = new HashSet<>();
        definitions.values().forEach(definition -> owned.add(definition.value().id()));
        List<Versioned<String>> orphans = new ArrayList<>();
        partitionFolders.forEach((topic, folder) -> {
            if (!owned.contains(topic)) {
                partitions
                        .getOrDefault(topic, Map.of())
                        .forEach((partition, state) ->
                                orphans.add(new Versioned<>(ZnodePaths.partition(topic, partition), state.version())));
                orphans.add(new Versioned<>(ZnodePaths.partitionsOf(topic), folder.version()));
            }
        });
        return List.copyOf(orphans);
    }

    private <T> T singleton(String path, Function<Node, T> decoder) {
        Node node = singletons.get(path);
        if (node == null) {
            throw new UnreadableClusterException(path, "it is missing");
        }
        try {
            return decoder.apply(node);
        } catch (RuntimeException e) {
            throw new UnreadableClusterException(path, e);
        }
    }

    private static <T> Function<Node, Versioned<T>> versioned(Function<Node, T> decoder) {
        return node -> new Versioned<>(decoder.apply(node), node.version());
    }

    private static <K, V> void set(Map<K, V> map, K key, @Nullable Node node, Function<Node, V> decoder) {
        if (node == null) {
            map.remove(key);
        } else {
            map.put(key, decoder.apply(node));
        }
    }

    private static <K, V> Map<K, V> frozen(Map<K, V> map) {
        return Collections.unmodifiableMap(new TreeMap<>(map));
    }
}
