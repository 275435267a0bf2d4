package io.tideline.server.kafka.records;

import io.tideline.replication.IsolationLevel;

/** The translation of Kafka's {@code isolation_level} field. */
final class IsolationLevels {
    private static final byte READ_COMMITTED = 1;

    private IsolationLevels() {}

    static IsolationLevel of(byte level) {
        return level == READ_COMMITTED ? IsolationLevel.READ_COMMITTED : IsolationLevel.READ_UNCOMMITTED;
    }
}
