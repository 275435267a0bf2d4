package io.tideline.coordinator.group;

import io.tideline.model.PartitionName;
import java.util.List;

/** A group member and its assignment, in a form that all rebalance protocols share. */
public record MemberSummary(String memberId, String clientId, String host, List<PartitionName> assigned) {}
