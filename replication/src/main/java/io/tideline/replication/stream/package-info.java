/**
 * The fetch stream between a follower and a leader, with all their partitions on it. {@code FollowerStream} is the
 * follower's end and {@code LeaderStream} the leader's. They route events and watch for silence, and know nothing of logs.
 */
@NullMarked
package io.tideline.replication.stream;

import org.jspecify.annotations.NullMarked;
