package io.tideline.sim;

import java.util.ArrayList;
import java.util.IntSummaryStatistics;
import java.util.List;
import java.util.function.BiFunction;

/** A simulated consumer group, whose members join and leave at random. */
final class SimGroup {
    private static final int MOST_MEMBERS = 4;

    private final SimCluster cluster;
    private final String id;
    private final GroupTopics topics;
    private final GroupCalls calls;
    private final SimGroupChecker checker;
    private final BiFunction<SimGroup, String, GroupMember> newMember;
    private final Scheduler.Lane lane;
    private final List<GroupMember> members = new ArrayList<>();
    private int born;

    SimGroup(SimCluster cluster, String id, GroupTopics topics, BiFunction<SimGroup, String, GroupMember> newMember) {
        this.cluster = cluster;
        this.id = id;
        this.topics = topics;
        this.calls = new GroupCalls(cluster, id, GroupsWorkload.OFFSETS_PARTITIONS);
        this.checker = new SimGroupChecker(id);
        this.newMember = newMember;
        this.lane = cluster.scheduler().newLane();
    }

    SimCluster cluster() {
        return cluster;
    }

    String id() {
        return id;
    }

    GroupTopics topics() {
        return topics;
    }

    GroupCalls calls() {
        return calls;
    }

    SimGroupChecker checker() {
        return checker;
    }

    boolean hasMemberNamed(String name) {
        return members.stream().anyMatch(member -> member.name.equals(name));
    }

    void addMember() {
        GroupMember member = newMember.apply(this, "m" + ++born);
        members.add(member);
        member.start();
    }

    /** A member joins, leaves, dies or pauses. */
    void stir() {
        if (members.size() <= cluster.random().nextInt(MOST_MEMBERS)) {
            addMember();
            return;
        }
        GroupMember member = cluster.pick(members);
        switch (cluster.random().nextInt(3)) {
            case 0 -> {
                members.remove(member);
                member.leave();
            }
            case 1 -> {
                members.remove(member);
                member.lane.kill();
            }
            default -> {
                member.lane.hold();
                lane.schedule(cluster.random().nextInt(2 * GroupsWorkload.SESSION_MS), member.lane::release);
            }
        }
    }

    void calmDown() {
        calls.calmDown();
        if (members.isEmpty()) {
            addMember();
        }
    }

    /** Every partition has one owner, who commits it, and nobody has two more than another. */
    boolean hasSettled() {
        IntSummaryStatistics loads =
                members.stream().mapToInt(member -> member.owned().size()).summaryStatistics();
        return calls.haveDrained()
                && loads.getMax() - loads.getMin() <= 1
                && members.stream().allMatch(GroupMember::isAtWork)
                && members.stream()
                        .flatMap(member -> member.owned().stream())
                        .sorted()
                        .toList()
                        .equals(topics.partitions());
    }

    @Override
    public String toString() {
        return "%s: %s, %s".formatted(id, checker, members);
    }
}
