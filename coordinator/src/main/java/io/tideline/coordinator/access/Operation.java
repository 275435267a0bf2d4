package io.tideline.coordinator.access;

/** What an ACL allows or denies. The last two are accepted from Kafka's tools, and only the last is ever asked for. */
public enum Operation {
    ALL,
    READ,
    WRITE,
    CREATE,
    DELETE,
    ALTER,
    DESCRIBE,
    DESCRIBE_CONFIGS,
    ALTER_CONFIGS,
    CLUSTER_ACTION,
    IDEMPOTENT_WRITE;

    boolean covers(Operation wanted) {
        return this == ALL || this == wanted;
    }

    /** Whoever may use or change a thing may also see it. A denial does not spread like that. */
    boolean implies(Operation wanted) {
        return covers(wanted)
                || (wanted == DESCRIBE && (this == READ || this == WRITE || this == DELETE || this == ALTER))
                || (wanted == DESCRIBE_CONFIGS && this == ALTER_CONFIGS);
    }
}
