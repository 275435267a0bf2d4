package io.tideline.coordinator.cluster.image;

import io.tideline.coordinator.access.AccessRules;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.v1.ErrorCode;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;

/**
 * An immutable image of the cluster's metadata, as ZooKeeper held it at one moment. Maps iterate in key order.
 *
 * @param revision {@link Revision#NONE} below feature level 2
 * @param lastBrokerEpoch the highest broker epoch given out so far
 * @param sessions broker id to the ZooKeeper session that holds its registration
 * @param orphans partition znodes that belong to no topic, left by a deletion or an unfinished creation. Children come
 *     before their parent.
 */
public record MetadataImage(
        String clusterId,
        FeatureLevel level,
        Versioned<Revision> revision,
        ControllerRegistration controllerNode,
        Versioned<Long> lastBrokerEpoch,
        Map<Integer, Versioned<BrokerRegistration>> registrations,
        Map<Integer, Long> sessions,
        Map<Integer, Versioned<BrokerState>> members,
        Map<Integer, Versioned<DecommissionState>> withdrawals,
        Map<String, TopicImage> topics,
        List<TopicDeletionMarker> deletionMarkers,
        List<Versioned<String>> orphans,
        AccessRules access,
        LiveSettings settings,
        Map<String, MirrorDefinition> mirrors) {

    public Optional<BrokerRegistration> registration(int broker) {
        return Optional.ofNullable(registrations.get(broker)).map(Versioned::value);
    }

    public Optional<BrokerState> member(int broker) {
        return Optional.ofNullable(members.get(broker)).map(Versioned::value);
    }

    /** The image as it will be once this broker state has replaced the stored one. */
    public MetadataImage withMember(BrokerState member) {
        Map<Integer, Versioned<BrokerState>> changed = new TreeMap<>(members);
        changed.computeIfPresent(member.id(), (id, stored) -> new Versioned<>(member, stored.version() + 1));
        return new MetadataImage(
                clusterId,
                level,
                revision,
                controllerNode,
                lastBrokerEpoch,
                registrations,
                sessions,
                changed,
                withdrawals,
                topics,
                deletionMarkers,
                orphans,
                access,
                settings,
                mirrors);
    }

    public Optional<DecommissionState> decommission(int broker) {
        return Optional.ofNullable(withdrawals.get(broker)).map(Versioned::value);
    }

    public boolean isRetired(int broker) {
        return decommission(broker).equals(Optional.of(DecommissionState.RETIRED));
    }

    /** The brokers whose current registration the controller has admitted. */
    public List<BrokerRegistration> liveBrokers() {
        return registrations.values().stream()
                .map(Versioned::value)
                .filter(this::isAdmitted)
                .toList();
    }

    public boolean isAdmitted(BrokerRegistration registration) {
        return hasStatus(registration, BrokerState.Status.ACTIVE)
                || hasStatus(registration, BrokerState.Status.STOPPING);
    }

    public boolean hasStatus(BrokerRegistration registration, BrokerState.Status status) {
        return member(registration.id())
                .filter(member -> member.epoch() == registration.epoch() && member.status() == status)
                .isPresent();
    }

    /** Whether the controller has admitted this process at some time, under this registration or an earlier one. */
    public boolean isRunKnown(BrokerRegistration registration) {
        return member(registration.id())
                .filter(member -> member.incarnation().equals(registration.incarnation()))
                .isPresent();
    }

    public Optional<BrokerRegistration> controller() {
        return registrations.values().stream()
                .map(Versioned::value)
                .filter(registration -> controllerNode.brokerEpoch().equals(OptionalLong.of(registration.epoch())))
                .findFirst();
    }

    /** The next hop from one broker to another: {@code to}, or a relay if the link between the two is down. */
    public BrokerRegistration nextHop(int from, BrokerRegistration to) {
        Set<Long> unreachable =
                registration(from).map(BrokerRegistration::suspects).orElse(Set.of());
        if (!unreachable.contains(to.epoch())) {
            return to;
        }
        return liveBrokers().stream()
                .filter(other -> other.id() != from
                        && !unreachable.contains(other.epoch())
                        && !other.suspects().contains(to.epoch()))
                .findFirst()
                .orElse(to);
    }

    /**
     * @throws ApiException if the topic does not exist
     */
    public TopicImage topic(String name) {
        TopicImage topic = topics.get(name);
        if (topic == null) {
            TopicNames.check(name);
            throw new ApiException(
                    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                    "Topic '" + name + "' does not exist. Create it with 'tideline topic create " + name + "'.");
        }
        return topic;
    }

    /**
     * @throws ApiException if the partition does not exist
     */
    public PartitionState partition(PartitionName name) {
        List<PartitionState> partitions = topic(name.topic()).partitions();
        if (name.partition() < 0 || name.partition() >= partitions.size()) {
            throw new ApiException(
                    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                    // formatted() would be too slow for a request that is refused once for each of its partitions.
                    "Topic '" + name.topic() + "' has no partition " + name.partition() + ". It has 0 to "
                            + (partitions.size() - 1) + ".");
        }
        return partitions.get(name.partition());
    }

    /** @throws ApiException if the mirror does not exist */
    public MirrorDefinition mirror(String name) {
        MirrorDefinition mirror = mirrors.get(name);
        if (mirror == null) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "There is no mirror '%.80s'. 'tideline mirror list' shows those that exist.".formatted(name));
        }
        return mirror;
    }

    /** The topics that a mirror of this name has created, promoted or not. */
    public List<TopicImage> topicsOf(String mirror) {
        return topics.values().stream()
                .filter(topic -> topic.mirror()
                        .filter(link -> link.name().equals(mirror))
                        .isPresent())
                .toList();
    }
}
