package io.tideline.replication;

/** The point at which a write is acknowledged, as a producer's {@code acks} chooses it. */
public enum Acks {
    /** Once the leader has stored it. */
    LEADER,
    /** Once it is committed, which means that the high watermark has passed it. */
    ALL
}
