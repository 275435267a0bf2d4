/**
 * One partition across brokers. Start at {@code Replica}, which is a {@code Leader}, a {@code Follower} or neither, as
 * the stored partition state says. {@code ReplicaManager} holds all of a broker's. docs/replication.md tells the protocol.
 *
 * <p>Each replica belongs to one loop, and everything about it happens there. Blocking work leaves the loop and comes
 * back. Nothing here knows of ZooKeeper, sockets or a clock.
 *
 * <p>Always {@code startOffset <= highWatermark <= endOffset}, and a record below the high watermark is in the log of
 * every replica that may be elected.
 */
@NullMarked
package io.tideline.replication;

import org.jspecify.annotations.NullMarked;
