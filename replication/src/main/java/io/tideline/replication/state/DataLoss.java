package io.tideline.replication.state;

/** What an unclean election may have cost. */
public enum DataLoss {
    /** No candidate was known to have every committed record. */
    POSSIBLE,
    /** An operator elected a replica that had lost its log. */
    CERTAIN
}
