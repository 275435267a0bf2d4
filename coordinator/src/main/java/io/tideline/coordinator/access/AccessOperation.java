package io.tideline.coordinator.access;

/**
 * An operation that an ACL allows or denies. {@code CLUSTER_ACTION} and {@code IDEMPOTENT_WRITE} are accepted from
 * Kafka's tools, and of those two only {@code IDEMPOTENT_WRITE} is ever checked.
 */
public enum AccessOperation {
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

    boolean covers(AccessOperation wanted) {
        return this == ALL || this == wanted;
    }

    /** Whether allowing this also allows {@code wanted}, as READ does DESCRIBE. A denial implies nothing more. */
    boolean implies(AccessOperation wanted) {
        return covers(wanted)
                || (wanted == DESCRIBE && (this == READ || this == WRITE || this == DELETE || this == ALTER))
                || (wanted == DESCRIBE_CONFIGS && this == ALTER_CONFIGS);
    }
}
