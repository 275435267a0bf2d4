package io.tideline.server.kafka.records;

import io.tideline.replication.Isolation;

/** The translation of Kafka's {@code isolation_level} field. */
final class IsolationLevels {
    private static final byte READ_COMMITTED = 1;

    private IsolationLevels() {}

    static Isolation of(byte level) {
        return level == READ_COMMITTED ? Isolation.READ_COMMITTED : Isolation.READ_UNCOMMITTED;
    }
}
