/**
 * Groups whose partitions the coordinator assigns (KIP-848), for native members and Kafka's alike. Start at {@code
 * ConsumerGroup}.
 *
 * <p>A change of members, subscriptions or topics raises the group's epoch, and each member then gets a new target.
 * Members move toward their targets one by one, as they call, so one whose target is unchanged never pauses. Safety
 * rests on the holdings alone: a partition enters one only when it is in no other, and leaves one only on its member's
 * word or with its member.
 */
@NullMarked
package io.tideline.coordinator.group.consumer;

import org.jspecify.annotations.NullMarked;
