package io.tideline.coordinator.group.consumer;

import io.tideline.settings.Setting;
import io.tideline.settings.Settings;
import java.time.Duration;
import java.util.List;
import java.util.Map;

/** The broker's settings for consumer groups (KIP-848). */
public record ConsumerPolicy(int sessionTimeoutMs, int heartbeatIntervalMs, int maxSize) {
    private static final Setting<Duration> SESSION_TIMEOUT = Setting.millis("group.consumer.session.timeout.ms", 3)
            .orElse(45_000)
            .doc("How long a member of a consumer-protocol group (KIP-848) may send no heartbeat before its "
                    + "partitions go to others. It applies to Kafka clients with `group.protocol=consumer`, and to "
                    + "Tideline's client unless that sets `session.timeout.ms`.");
    private static final Setting<Duration> HEARTBEAT_INTERVAL = Setting.millis(
                    "group.consumer.heartbeat.interval.ms", 1)
            .orElse(5_000)
            .doc("How often a member of a consumer-protocol group (KIP-848) sends a heartbeat, at most a third "
                    + "of the session timeout. A Kafka client learns of a rebalance at its next heartbeat, and "
                    + "Tideline's client at once.");
    private static final Setting<Integer> MAX_SIZE = Setting.integer("group.consumer.max.size", 1, Integer.MAX_VALUE)
            .orElse(Integer.MAX_VALUE)
            .doc("The most members that a consumer-protocol group (KIP-848) may have.");

    public static final List<Setting<?>> SETTINGS = List.of(SESSION_TIMEOUT, HEARTBEAT_INTERVAL, MAX_SIZE);

    public static final Setting<Integer> GROUP_SESSION_TIMEOUT = Setting.integer(
                    "consumer.session.timeout.ms", 3, Integer.MAX_VALUE)
            .doc("Overrides the broker's `group.consumer.session.timeout.ms` for one group.");
    public static final Setting<Integer> GROUP_HEARTBEAT_INTERVAL = Setting.integer(
                    "consumer.heartbeat.interval.ms", 1, Integer.MAX_VALUE)
            .doc("Overrides the broker's `group.consumer.heartbeat.interval.ms` for one group.");

    public static ConsumerPolicy from(Settings settings) {
        int sessionMs = (int) settings.get(SESSION_TIMEOUT).toMillis();
        int intervalMs = (int) settings.get(HEARTBEAT_INTERVAL).toMillis();
        return of(sessionMs, intervalMs, settings.get(MAX_SIZE));
    }

    /** Returns this policy for a group with these live settings, which were checked when they were stored. */
    public ConsumerPolicy overriddenBy(Map<String, String> groupSettings) {
        if (groupSettings.isEmpty()) {
            return this;
        }
        String session = groupSettings.get(GROUP_SESSION_TIMEOUT.name());
        String interval = groupSettings.get(GROUP_HEARTBEAT_INTERVAL.name());
        return of(
                session == null ? sessionTimeoutMs : Integer.parseInt(session),
                interval == null ? heartbeatIntervalMs : Integer.parseInt(interval),
                maxSize);
    }

    /** Returns this policy for a member that has asked for a session timeout of its own, or with 0 for none. */
    public ConsumerPolicy withSessionTimeout(int memberMs) {
        return memberMs == 0 ? this : of(memberMs, heartbeatIntervalMs, maxSize);
    }

    /** Caps the interval: a member times its session from sending one held heartbeat until the next is answered. */
    static ConsumerPolicy of(int sessionMs, int intervalMs, int maxSize) {
        return new ConsumerPolicy(sessionMs, Math.min(intervalMs, sessionMs / 3), maxSize);
    }
}
