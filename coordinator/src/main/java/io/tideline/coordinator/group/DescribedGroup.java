package io.tideline.coordinator.group;

import java.util.List;

/** A group and its members, in a form that all rebalance protocols share. */
public record DescribedGroup(GroupSummary summary, List<MemberSummary> members) {}
