package io.tideline.coordinator.group.classic;

/**
 * The client details and timeouts that a member sends in each JoinGroup.
 *
 * @param rebalanceTimeoutMs how long the member may take to rejoin, and then to send SyncGroup
 */
public record ClassicMemberMetadata(String clientId, String host, int sessionTimeoutMs, int rebalanceTimeoutMs) {}
