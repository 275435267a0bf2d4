package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.group.assign.Assignor;
import io.tideline.coordinator.group.assign.Claim;
import io.tideline.coordinator.group.assign.PartitionId;
import io.tideline.coordinator.shard.Change;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The builder of a group's target assignment (KIP-848), which follows changes of its members and their topics. */
final class Planner {
    private static final Logger LOG = LoggerFactory.getLogger(Planner.class);

    /** A member's assignment is one record, which may share a batch of 1 MiB, and must fit in a heartbeat. */
    private static final int MAX_HOLDING_BYTES = 384 * 1024;

    private static final int BYTES_PER_PARTITION = 8;
    private static final int BYTES_PER_TOPIC = 28;

    private final String group;
    private final Roster roster;
    private final GroupRecords records;

    private Subscriptions subscriptions = Subscriptions.NONE;
    private Map<String, Topic> resolvedIn = Map.of();
    private int resolvedAtEpoch;
    private long topicsHash;

    Planner(String group, Roster roster, GroupRecords records) {
        this.group = group;
        this.roster = roster;
        this.records = records;
    }

    /**
     * Returns the records of a new target assignment, if one is needed. They may be split into batches anywhere: only
     * the last record makes the targets take effect, and without it the next plan starts from those that were written.
     */
    List<Change> plan(Map<String, Topic> topics, long nowMs) {
        resolve(topics);
        boolean sameTopics = topicsHash == roster.topicsHash();
        if (sameTopics && roster.hasTargets()) {
            return List.of();
        }
        List<Change> changes = new ArrayList<>();
        int epoch = roster.hasTargets() ? roster.epoch() + 1 : roster.epoch();
        if (!sameTopics) {
            changes.add(records.epoch(epoch, topicsHash));
        }
        List<Claim> claims = new ArrayList<>();
        roster.profiles()
                .forEach((member, profile) -> claims.add(new Claim(
                        subscriptions.topicsOf(profile), roster.targetOf(member).partitions())));
        Iterator<NavigableSet<PartitionId>> shares = assignor().assign(claims).iterator();
        for (String member : roster.profiles().keySet()) {
            NavigableSet<PartitionId> share = whatFits(member, shares.next());
            if (!share.equals(roster.targetOf(member).partitions())) {
                changes.add(records.target(member, share));
            }
        }
        changes.add(records.targetEpoch(epoch, nowMs));
        return changes;
    }

    Set<String> subscribedTopics(Map<String, Topic> topics) {
        resolve(topics);
        return subscriptions.names();
    }

    /** The assignor that most members ask for. */
    Assignor assignor() {
        return Arrays.stream(Assignor.values())
                .max(Comparator.comparingLong(this::votesFor).thenComparing(Comparator.reverseOrder()))
                .orElseThrow();
    }

    private long votesFor(Assignor assignor) {
        return roster.profiles().values().stream()
                .filter(profile -> profile.assignor() == assignor)
                .count();
    }

    /** @param topics is the same object for as long as the cluster is unchanged, which keeps a heartbeat cheap */
    @SuppressWarnings("ReferenceEquality")
    private void resolve(Map<String, Topic> topics) {
        if (topics != resolvedIn || roster.epoch() != resolvedAtEpoch) {
            subscriptions = subscriptions.refreshed(roster.profiles().values(), topics);
            topicsHash = subscriptions.hash();
            resolvedIn = topics;
            resolvedAtEpoch = roster.epoch();
        }
    }

    /** Caps a member's target, since a record too large to store would stop the group. The rest stays unassigned. */
    private NavigableSet<PartitionId> whatFits(String member, NavigableSet<PartitionId> share) {
        int bytes = 0;
        PartitionId previous = null;
        for (PartitionId partition : share) {
            boolean sameTopic = previous != null && previous.topic().equals(partition.topic());
            bytes += BYTES_PER_PARTITION + (sameTopic ? 0 : BYTES_PER_TOPIC);
            if (bytes > MAX_HOLDING_BYTES) {
                LOG.warn(
                        "Member {} of group {} cannot take all of its {} partitions, so {} have no reader. Add members.",
                        member,
                        group,
                        share.size(),
                        share.tailSet(partition).size());
                return share.headSet(partition, false);
            }
            previous = partition;
        }
        return share;
    }
}
