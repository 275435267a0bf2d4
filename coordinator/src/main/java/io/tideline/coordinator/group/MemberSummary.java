package io.tideline.coordinator.group;

import io.tideline.model.PartitionName;
import java.util.List;

public record MemberSummary(String memberId, String clientId, String host, List<PartitionName> assigned) {}
