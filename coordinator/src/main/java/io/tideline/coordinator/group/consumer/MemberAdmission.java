package io.tideline.coordinator.group.consumer;

import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.coordinator.group.GroupCoordinatorShard;
import io.tideline.coordinator.group.GroupException;
import io.tideline.coordinator.group.GroupMemoryBudget;
import io.tideline.coordinator.group.MemberIdentity;
import io.tideline.coordinator.group.assign.TopicIdPartition;
import io.tideline.coordinator.runtime.CoordinatorRecord;
import io.tideline.model.ApiException;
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
record MemberAdmission(
        String group, ConsumerGroupState state, GroupRecords records, int maxSize, GroupMemoryBudget budget) {
    /**
     * Returns the records, for one batch, that make the caller a member as its heartbeat describes it.
     *
     * @throws ApiException if the caller may not be a member
     */
    List<CoordinatorRecord> admit(ConsumerGroupHeartbeat request) {
        String member = request.memberId();
        String instanceId = request.update().instanceId();
        ConsumerMemberMetadata known = state.profiles().get(member);
        ConsumerMemberMetadata metadata =
                request.update().applyTo(known == null || request.joins() ? ConsumerMemberMetadata.BLANK : known);
        if (!request.joins()) {
            checkEpoch(request, identify(member, instanceId));
        } else if (instanceId != null) {
            checkReleased(instanceId, member);
        }
        return admit(member, metadata);
    }

    /** As above, for a member of either protocol. It replaces any other member that has its instance id. */
    List<CoordinatorRecord> admit(String member, ConsumerMemberMetadata metadata) {
        String predecessor = metadata.instanceId() == null ? null : state.memberWith(metadata.instanceId());
        if (predecessor != null && !predecessor.equals(member)) {
            return replace(predecessor, member, metadata);
        }
        checkRoomFor(member);
        ConsumerMemberMetadata known = state.profiles().get(member);
        if (metadata.equals(known)) {
            return List.of();
        }
        budget.checkRoomFor(state.growthFrom(member, metadata));
        CoordinatorRecord described = records.metadata(member, metadata);
        return known != null && metadata.isAssignedLike(known) ? List.of(described) : List.of(described, nextEpoch());
    }

    /** @throws ApiException if the member is new and the group is full */
    void checkRoomFor(String member) {
        if (state.profiles().containsKey(member)) {
            return;
        }
        if (state.profiles().size() >= maxSize) {
            throw new ApiException(
                    ErrorCode.GROUP_FULL,
                    "Group '%s' has %d members, which is all that group.consumer.max.size allows."
                            .formatted(group, state.profiles().size()));
        }
        budget.checkRoomForRecordsOf(state.profiles().size() + 1);
    }

    List<CoordinatorRecord> removalOf(String member) {
        List<CoordinatorRecord> changes = new ArrayList<>(records.removalOf(member));
        changes.add(nextEpoch());
        return changes;
    }

    /** @throws ApiException unless the caller is a member, and the current one of its instance */
    CurrentAssignment identify(String member, @Nullable String instanceId) {
        String current = instanceId == null ? member : state.memberWith(instanceId);
        if (current == null || !state.profiles().containsKey(current)) {
            throw GroupCoordinatorShard.unknownMember(group, member);
        }
        if (!current.equals(member)) {
            throw new GroupException(
                    GroupException.Reason.FENCED_INSTANCE,
                    "Another member has taken over instance '%s' of group '%.255s'.".formatted(instanceId, group));
        }
        return state.currentAssignmentOf(member);
    }

    /** Accepts an older member epoch for partitions owned ever since, so that a commit may race with a heartbeat. */
    void checkCommit(MemberIdentity caller, List<PartitionName> partitions, Map<String, TopicImage> topics) {
        CurrentAssignment currentAssignment = identify(caller.memberId(), null);
        Predicate<PartitionName> heldEverSince = name -> {
            TopicImage topic = topics.get(name.topic());
            return topic != null
                    && currentAssignment.hasHeldSince(
                            caller.epoch(), new TopicIdPartition(topic.id(), name.partition()));
        };
        if (caller.epoch() > currentAssignment.epoch()
                || (caller.epoch() < currentAssignment.epoch()
                        && !partitions.stream().allMatch(heldEverSince))) {
            throw stale(caller, currentAssignment);
        }
    }

    void checkFetch(MemberIdentity caller) {
        CurrentAssignment currentAssignment = identify(caller.memberId(), null);
        if (caller.epoch() != currentAssignment.epoch()) {
            throw stale(caller, currentAssignment);
        }
    }

    /** The error for a caller that is not in its member's epoch, in the terms of the member's protocol. */
    ApiException stale(MemberIdentity caller, CurrentAssignment currentAssignment) {
        if (state.metadataOf(caller.memberId()).isClassic()) {
            return new GroupException(
                    GroupException.Reason.ILLEGAL_GENERATION,
                    "Member '%s' of group '%s' is in generation %d, not %d. Join it again."
                            .formatted(caller.memberId(), group, currentAssignment.epoch(), caller.epoch()));
        }
        return new ApiException(
                ErrorCode.STALE_MEMBER_EPOCH,
                "Member '%s' of group '%s' is in epoch %d, not %d. Try again after the next heartbeat."
                        .formatted(caller.memberId(), group, currentAssignment.epoch(), caller.epoch()));
    }

    private void checkEpoch(ConsumerGroupHeartbeat request, CurrentAssignment currentAssignment) {
        if (!currentAssignment.explains(request.epoch(), request.owned())) {
            throw new ApiException(
                    ErrorCode.FENCED_MEMBER,
                    "Member '%s' of group '%s' is in epoch %d, not %d. Drop every partition and join again."
                            .formatted(request.memberId(), group, currentAssignment.epoch(), request.epoch()));
        }
    }

    /** A static classic member does not say when it stops, so it can be replaced at any time, as in a classic group. */
    private void checkReleased(String instanceId, String member) {
        String holder = state.memberWith(instanceId);
        if (holder != null
                && !holder.equals(member)
                && !state.metadataOf(holder).isClassic()
                && state.currentAssignmentOf(holder).epoch() != CurrentAssignment.AWAY) {
            throw new GroupException(
                    GroupException.Reason.UNRELEASED_INSTANCE,
                    "Instance '%s' of group '%s' is still in use. Stop its other process, or wait for its session to end."
                            .formatted(instanceId, group));
        }
    }

    /** Replaces a static member. The new one inherits everything, so no other member notices. */
    private List<CoordinatorRecord> replace(String predecessor, String member, ConsumerMemberMetadata metadata) {
        CurrentAssignment currentAssignment = state.currentAssignmentOf(predecessor);
        budget.checkRoomFor(state.growthFrom(member, metadata) - state.bytesOf(predecessor));
        List<CoordinatorRecord> changes = new ArrayList<>(records.removalOf(predecessor));
        changes.add(records.metadata(member, metadata));
        changes.add(records.target(member, state.targetOf(predecessor).partitions()));
        changes.add(records.currentAssignment(member, currentAssignment.idleAt(0)));
        boolean hadOwnTarget = state.profiles().containsKey(member);
        if (hadOwnTarget || !metadata.isAssignedLike(state.metadataOf(predecessor))) {
            changes.add(nextEpoch());
        }
        return changes;
    }

    private CoordinatorRecord nextEpoch() {
        return records.epoch(state.epoch() + 1, state.topicsHash());
    }
}
