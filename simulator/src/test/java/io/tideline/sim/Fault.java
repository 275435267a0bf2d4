package io.tideline.sim;

import com.google.common.collect.Sets;
import java.util.Set;

/** The faults that a {@link Nemesis} can inject. */
enum Fault {
    KILL,
    /** Every broker goes down at once. That is a power loss if every write is flushed. */
    KILL_ALL,
    /** Death or power loss between two disk operations of one task, such as a truncation. */
    CRASH_MID_WRITE,
    STOP,
    POWER_LOSS,
    PAUSE,
    WIPE,
    /** A broker starts on an empty disk, and may later get its old one back. */
    WRONG_DIRECTORY,
    DISK_STALL,
    DISK_ERROR,
    DISK_FULL,
    /** A bit flips in a closed, flushed segment. */
    DAMAGE,
    /** A wall clock is seconds to decades ahead or behind, also across restarts. */
    CLOCK_JUMP,
    ONE_WAY_CUT,
    TWO_WAY_CUT,
    ISOLATE,
    RESET,
    DELAY,
    ZOOKEEPER_CUT,
    ZOOKEEPER_EXPIRY,
    /** ZooKeeper is emptied or restored from a backup, and an operator runs the recovery. */
    ZOOKEEPER_LOSS,
    LOST_REPLIES;

    /** The faults under which every disk keeps what it has, and works. */
    static final Set<Fault> SPARING_DISKS = Sets.immutableEnumSet(
            KILL,
            STOP,
            PAUSE,
            CLOCK_JUMP,
            ONE_WAY_CUT,
            TWO_WAY_CUT,
            ISOLATE,
            RESET,
            DELAY,
            ZOOKEEPER_CUT,
            ZOOKEEPER_EXPIRY,
            LOST_REPLIES);
}
