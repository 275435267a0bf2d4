package io.tideline.coordinator.cluster.view;

import io.tideline.coordinator.access.AccessRules;
import io.tideline.model.Failure;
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
public record ClusterView(
        String clusterId,
        FeatureLevel level,
        Versioned<Revision> revision,
        ControllerSeat controllerNode,
        Versioned<Long> lastBrokerEpoch,
        Map<Integer, Versioned<Registration>> registrations,
        Map<Integer, Long> sessions,
        Map<Integer, Versioned<Member>> members,
        Map<Integer, Versioned<Withdrawal>> withdrawals,
        Map<String, Topic> topics,
        List<Tombstone> tombstones,
        List<Versioned<String>> orphans,
        AccessRules access) {

    public Optional<Registration> registration(int broker) {
        return Optional.ofNullable(registrations.get(broker)).map(Versioned::value);
    }

    public Optional<Member> member(int broker) {
        return Optional.ofNullable(members.get(broker)).map(Versioned::value);
    }

    /** The image as it will be once this broker state has replaced the stored one. */
    public ClusterView withMember(Member member) {
        Map<Integer, Versioned<Member>> changed = new TreeMap<>(members);
        changed.computeIfPresent(member.id(), (id, stored) -> new Versioned<>(member, stored.version() + 1));
        return new ClusterView(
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
                tombstones,
                orphans,
                access);
    }

    public Optional<Withdrawal> withdrawal(int broker) {
        return Optional.ofNullable(withdrawals.get(broker)).map(Versioned::value);
    }

    public boolean isRetired(int broker) {
        return withdrawal(broker).equals(Optional.of(Withdrawal.RETIRED));
    }

    /** The brokers whose current registration the controller has admitted. */
    public List<Registration> liveBrokers() {
        return registrations.values().stream()
                .map(Versioned::value)
                .filter(this::isAdmitted)
                .toList();
    }

    public boolean isAdmitted(Registration registration) {
        return hasStatus(registration, Member.Status.ACTIVE) || hasStatus(registration, Member.Status.STOPPING);
    }

    public boolean hasStatus(Registration registration, Member.Status status) {
        return member(registration.id())
                .filter(member -> member.epoch() == registration.epoch() && member.status() == status)
                .isPresent();
    }

    /** Whether the controller has admitted this process at some time, under this registration or an earlier one. */
    public boolean isRunKnown(Registration registration) {
        return member(registration.id())
                .filter(member -> member.incarnation().equals(registration.incarnation()))
                .isPresent();
    }

    public Optional<Registration> controller() {
        return registrations.values().stream()
                .map(Versioned::value)
                .filter(registration -> controllerNode.brokerEpoch().equals(OptionalLong.of(registration.epoch())))
                .findFirst();
    }

    /** The next hop from one broker to another: {@code to}, or a relay if the link between the two is down. */
    public Registration nextHop(int from, Registration to) {
        Set<Long> unreachable = registration(from).map(Registration::suspects).orElse(Set.of());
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
     * @throws Failure if the topic does not exist
     */
    public Topic topic(String name) {
        Topic topic = topics.get(name);
        if (topic == null) {
            TopicNames.check(name);
            throw new Failure(
                    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                    "Topic '" + name + "' does not exist. Create it with 'tideline topic create " + name + "'.");
        }
        return topic;
    }

    /**
     * @throws Failure if the partition does not exist
     */
    public PartitionState partition(PartitionName name) {
        List<PartitionState> partitions = topic(name.topic()).partitions();
        if (name.partition() < 0 || name.partition() >= partitions.size()) {
            throw new Failure(
                    ErrorCode.UNKNOWN_TOPIC_OR_PARTITION,
                    // formatted() would be too slow for a request that is refused once for each of its partitions.
                    "Topic '" + name.topic() + "' has no partition " + name.partition() + ". It has 0 to "
                            + (partitions.size() - 1) + ".");
        }
        return partitions.get(name.partition());
    }
}
