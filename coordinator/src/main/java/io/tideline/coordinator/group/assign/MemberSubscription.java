package io.tideline.coordinator.group.assign;

import java.util.Collection;
import java.util.List;

/**
 * One member's input to an assignor.
 *
 * @param topics the topics that it subscribes to, each once
 * @param previous its last target assignment. This may name partitions that are gone, or that another member lists too.
 */
public record MemberSubscription(List<AssignableTopic> topics, Collection<TopicIdPartition> previous) {}
