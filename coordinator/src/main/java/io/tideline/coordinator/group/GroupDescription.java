package io.tideline.coordinator.group;

import java.util.List;

public record GroupDescription(GroupSummary summary, List<MemberSummary> members) {}
