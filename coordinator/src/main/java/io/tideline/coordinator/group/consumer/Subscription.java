package io.tideline.coordinator.group.consumer;

import java.util.List;

/**
 * The topics that a member subscribes to.
 *
 * @param topics sorted and distinct. They need not exist.
 * @param pattern adds every topic whose whole name matches. Empty for none.
 */
public record Subscription(List<String> topics, String pattern) {}
