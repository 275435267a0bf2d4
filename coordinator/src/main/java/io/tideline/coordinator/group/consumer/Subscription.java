package io.tideline.coordinator.group.consumer;

import java.util.List;

/**
 * @param topics in order, each once. They need not exist.
 * @param pattern adds every topic whose whole name matches. Empty for none.
 */
public record Subscription(List<String> topics, String pattern) {}
