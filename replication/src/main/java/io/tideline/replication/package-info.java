/**
 * One partition across brokers. Start at {@code manager.Replica}, which is a {@code leader.Leader}, a
 * {@code follower.Follower} or neither, as the stored partition state says. This package has the types that those
 * share. docs/replication.md describes the protocol.
 *
 * <p>Each replica belongs to one event loop. Blocking work leaves the loop, and its outcome comes back. Nothing here
 * knows of ZooKeeper, sockets or a clock.
 *
 * <p>Always {@code startOffset <= highWatermark <= endOffset}, and a record below the high watermark is in the log of
 * every replica that may be elected.
 */
@NullMarked
package io.tideline.replication;

import org.jspecify.annotations.NullMarked;
