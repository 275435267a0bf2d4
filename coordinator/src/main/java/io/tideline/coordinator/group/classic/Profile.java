package io.tideline.coordinator.group.classic;

/**
 * What a member says of itself each time that it joins.
 *
 * @param rebalanceTimeoutMs how long it may take to join again, and then to ask for its assignment
 */
public record Profile(String clientId, String host, int sessionTimeoutMs, int rebalanceTimeoutMs) {}
