package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.group.Allowance;
import io.tideline.coordinator.group.Caller;
import io.tideline.coordinator.group.GroupFailure;
import io.tideline.coordinator.group.GroupMemory;
import io.tideline.coordinator.group.GroupTable;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Loop;
import io.tideline.v1.ErrorCode;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** A classic group's members and pending members (KIP-394), with the protocols and the memory that they share. */
final class Roster {
    private static final int BYTES_PER_MEMBER = 1024;
    private static final int BYTES_PER_OFFER = 128;
    private static final long MAX_GROUP_BYTES = 16 << 20;

    private final String group;
    private final int maxSize;
    private final Allowance allowance;
    private final Map<String, Member> members = new LinkedHashMap<>();
    private final Map<String, Member> byInstance = new HashMap<>();
    private final Map<String, Loop.Timer> pending = new LinkedHashMap<>();
    private final Map<String, Integer> supporters = new HashMap<>();

    Roster(String group, int maxSize, GroupMemory memory) {
        this.group = group;
        this.maxSize = maxSize;
        this.allowance = new Allowance(group, MAX_GROUP_BYTES, memory);
    }

    Collection<Member> members() {
        return Collections.unmodifiableCollection(members.values());
    }

    boolean isEmpty() {
        return members.isEmpty();
    }

    Optional<Member> ofInstance(@Nullable String instanceId) {
        return Optional.ofNullable(byInstance.get(instanceId));
    }

    /** @throws Failure if the caller is no member, or has been replaced */
    Member identify(Caller caller) {
        Member member =
                caller.instanceId() == null ? members.get(caller.memberId()) : byInstance.get(caller.instanceId());
        if (member == null) {
            throw GroupTable.unknownMember(group, caller.memberId());
        }
        if (!member.id.equals(caller.memberId())) {
            throw fenced(member);
        }
        return member;
    }

    Failure fenced(Member member) {
        return new GroupFailure(
                GroupFailure.Reason.FENCED_INSTANCE,
                "Another member of group '%s' has taken group.instance.id '%s'.".formatted(group, member.instanceId));
    }

    /** @throws Failure if there is no room for this member in place of {@code predecessor} */
    void checkRoomFor(Member member, Optional<Member> predecessor) {
        if (predecessor.isEmpty() && members.size() >= maxSize) {
            throw new Failure(
                    ErrorCode.GROUP_FULL, "Group '%s' has %d members (group.max.size).".formatted(group, maxSize));
        }
        long growth = bytesOf(member) - predecessor.map(Roster::bytesOf).orElse(0L);
        allowance.checkRoomFor(growth);
    }

    void add(Member member) {
        members.put(member.id, member);
        if (member.instanceId != null) {
            byInstance.put(member.instanceId, member);
        }
        member.offers.stream().map(Offer::name).distinct().forEach(name -> supporters.merge(name, 1, Integer::sum));
        allowance.charge(bytesOf(member));
    }

    /**
     * @param reason the error for the member's waiting request, if it has one
     */
    void remove(Member member, Failure reason) {
        members.remove(member.id);
        byInstance.remove(member.instanceId);
        member.offers.stream()
                .map(Offer::name)
                .distinct()
                .forEach(name -> supporters.computeIfPresent(name, (same, count) -> count == 1 ? null : count - 1));
        allowance.charge(-bytesOf(member));
        member.session.cancel();
        member.refuseParked(reason);
    }

    void addPending(String memberId, Loop.Timer timeout) {
        pending.put(memberId, timeout);
        allowance.charge(BYTES_PER_MEMBER);
    }

    boolean isPending(String memberId) {
        return pending.containsKey(memberId);
    }

    void removePending(String memberId) {
        Loop.Timer timeout = pending.remove(memberId);
        if (timeout != null) {
            timeout.cancel();
            allowance.charge(-BYTES_PER_MEMBER);
        }
    }

    void clear(Failure reason) {
        List.copyOf(members.values()).forEach(member -> remove(member, reason));
        List.copyOf(pending.keySet()).forEach(this::removePending);
    }

    /** Pending members are waited for too: they are about to join, and would only start another rebalance. */
    boolean haveAllJoined() {
        return pending.isEmpty() && members.values().stream().allMatch(Member::isJoining);
    }

    long rebalanceTimeoutMs() {
        return members.values().stream()
                .mapToLong(member -> member.profile.rebalanceTimeoutMs())
                .max()
                .orElse(0);
    }

    /** The first of these protocols that every member supports. */
    Optional<String> firstSupported(List<Offer> offers) {
        return offers.stream()
                .map(Offer::name)
                .filter(name -> supporters.getOrDefault(name, 0) == members.size())
                .findFirst();
    }

    /** Selects the protocol by the members' votes. All support at least one, or they would not have been let in. */
    String electProtocol() {
        Map<String, Integer> votes = new LinkedHashMap<>();
        members.values()
                .forEach(member -> votes.merge(firstSupported(member.offers).orElseThrow(), 1, Integer::sum));
        return Collections.max(votes.entrySet(), Map.Entry.comparingByValue()).getKey();
    }

    private static long bytesOf(Member member) {
        long total = (long) BYTES_PER_MEMBER + member.profile.clientId().length();
        for (Offer offer : member.offers) {
            total += BYTES_PER_OFFER + offer.name().length() + offer.metadata().remaining();
        }
        return total + (member.instanceId == null ? 0 : member.instanceId.length());
    }
}
