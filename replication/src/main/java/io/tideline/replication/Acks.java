package io.tideline.replication;

/** When a write is answered. */
public enum Acks {
    /** Once the leader has stored it. */
    LEADER,
    /** Once it is committed. */
    ALL
}
