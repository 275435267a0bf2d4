/**
 * The follower of a partition, for one leader epoch. It truncates its log to agree with the leader's (KIP-101), and
 * appends what the leader sends. Start at {@code Follower}.
 */
@NullMarked
package io.tideline.replication.follower;

import org.jspecify.annotations.NullMarked;
