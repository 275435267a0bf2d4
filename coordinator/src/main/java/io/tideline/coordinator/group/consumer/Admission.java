package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.cluster.view.Topic;
import io.tideline.coordinator.group.Allowance;
import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.GroupFailure;
import io.tideline.coordinator.group.GroupTable;
import io.tideline.coordinator.group.assign.PartitionId;
import io.tideline.coordinator.shard.Change;
import io.tideline.model.Failure;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The membership rules of a consumer group: who may join, and whose heartbeats and commits are valid. It returns the
 * records for joining and leaving, and changes no state itself.
 */
final class Admission {
    private final String group;
    private final Roster roster;
    private final GroupRecords records;
    private final int maxSize;
    private final Allowance allowance;

    Admission(String group, Roster roster, GroupRecords records, int maxSize, Allowance allowance) {
        this.group = group;
        this.roster = roster;
        this.records = records;
        this.maxSize = maxSize;
        this.allowance = allowance;
    }

    /**
     * Returns the records, for one batch, that make the caller a member as its heartbeat describes it.
     *
     * @throws Failure if the caller may not be a member
     */
    List<Change> admit(Heartbeat request) {
        String member = request.memberId();
        String instanceId = request.update().instanceId();
        Profile known = roster.profiles().get(member);
        if (!request.joins()) {
            checkEpoch(request, identify(member, instanceId));
        } else if (instanceId != null) {
            String predecessor = roster.memberWith(instanceId);
            if (predecessor != null && !predecessor.equals(member)) {
                return replace(predecessor, request);
            }
        }
        if (known == null && roster.profiles().size() >= maxSize) {
            throw new Failure(
                    ErrorCode.GROUP_FULL,
                    "Group '%s' has %d members, which is all that group.consumer.max.size allows."
                            .formatted(group, roster.profiles().size()));
        }
        Profile profile = request.update().applyTo(known == null || request.joins() ? Profile.BLANK : known);
        if (profile.equals(known)) {
            return List.of();
        }
        allowance.checkRoomFor(profile.bytesAs(member) - roster.bytesOf(member));
        Change described = records.profile(member, profile);
        return known != null && profile.isAssignedLike(known) ? List.of(described) : List.of(described, nextEpoch());
    }

    List<Change> removalOf(String member) {
        List<Change> changes = new ArrayList<>(records.removalOf(member));
        changes.add(nextEpoch());
        return changes;
    }

    /** @throws Failure unless the caller is a member, and the current one of its instance */
    Holding identify(String member, @Nullable String instanceId) {
        String current = instanceId == null ? member : roster.memberWith(instanceId);
        if (current == null || !roster.profiles().containsKey(current)) {
            throw GroupTable.unknownMember(group, member);
        }
        if (!current.equals(member)) {
            throw new GroupFailure(
                    GroupFailure.Reason.FENCED_INSTANCE,
                    "Another member has taken over instance '%s' of group '%s'.".formatted(instanceId, group));
        }
        return roster.holdingOf(member);
    }

    /** Accepts an older member epoch for partitions owned ever since, so that a commit may race with a heartbeat. */
    void checkCommit(Caller caller, List<PartitionName> partitions, Map<String, Topic> topics) {
        Holding holding = identify(caller.memberId(), null);
        Predicate<PartitionName> heldEverSince = name -> {
            Topic topic = topics.get(name.topic());
            return topic != null && holding.hasHeldSince(caller.epoch(), new PartitionId(topic.id(), name.partition()));
        };
        if (caller.epoch() > holding.epoch()
                || (caller.epoch() < holding.epoch() && !partitions.stream().allMatch(heldEverSince))) {
            throw stale(caller, holding);
        }
    }

    void checkFetch(Caller caller) {
        Holding holding = identify(caller.memberId(), null);
        if (caller.epoch() != holding.epoch()) {
            throw stale(caller, holding);
        }
    }

    private Failure stale(Caller caller, Holding holding) {
        return new Failure(
                ErrorCode.STALE_MEMBER_EPOCH,
                "Member '%s' of group '%s' is in epoch %d, not %d. Try again after the next heartbeat."
                        .formatted(caller.memberId(), group, holding.epoch(), caller.epoch()));
    }

    private void checkEpoch(Heartbeat request, Holding holding) {
        if (!holding.explains(request.epoch(), request.owned())) {
            throw new Failure(
                    ErrorCode.FENCED_MEMBER,
                    "Member '%s' of group '%s' is in epoch %d, not %d. Drop every partition and join again."
                            .formatted(request.memberId(), group, holding.epoch(), request.epoch()));
        }
    }

    /** Replaces a static member that has left. The new one inherits everything, so no other member notices. */
    private List<Change> replace(String predecessor, Heartbeat request) {
        Holding holding = roster.holdingOf(predecessor);
        if (holding.epoch() != Holding.AWAY) {
            throw new GroupFailure(
                    GroupFailure.Reason.UNRELEASED_INSTANCE,
                    "Instance '%s' of group '%s' is still in use. Stop its other process, or wait for its session to end."
                            .formatted(request.update().instanceId(), group));
        }
        String member = request.memberId();
        Profile profile = request.update().applyTo(Profile.BLANK);
        allowance.checkRoomFor(profile.bytesAs(member) - roster.bytesOf(member) - roster.bytesOf(predecessor));
        List<Change> changes = new ArrayList<>(records.removalOf(predecessor));
        changes.add(records.profile(member, profile));
        changes.add(records.target(member, roster.targetOf(predecessor).partitions()));
        changes.add(records.holding(member, holding.idleAt(0)));
        boolean hadOwnTarget = roster.profiles().containsKey(member);
        if (hadOwnTarget || !profile.isAssignedLike(roster.profileOf(predecessor))) {
            changes.add(nextEpoch());
        }
        return changes;
    }

    private Change nextEpoch() {
        return records.epoch(roster.epoch() + 1, roster.topicsHash());
    }
}
