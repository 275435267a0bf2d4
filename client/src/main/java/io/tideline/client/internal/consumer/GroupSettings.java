package io.tideline.client.internal.consumer;

import io.tideline.settings.Setting;
import io.tideline.settings.Settings;
import java.time.Duration;
import java.util.Optional;

/**
 * The settings of a consumer that has a {@code group.id}.
 *
 * @param instanceId empty unless the member is static
 * @param sessionTimeoutMs 0 if the brokers decide
 */
public record GroupSettings(
        String id,
        String instanceId,
        int sessionTimeoutMs,
        boolean autoCommit,
        Duration autoCommitInterval,
        Duration maxPollInterval) {
    static final Setting<String> ID = Setting.text("group.id")
            .orElse("")
            .doc("The group whose offsets the consumer starts from and commits, and which subscribe joins.");
    static final Setting<String> INSTANCE_ID = Setting.text("group.instance.id")
            .orElse("")
            .doc("Makes the member static: a restart within the session timeout keeps its partitions.");
    static final Setting<Integer> SESSION_TIMEOUT = Setting.integer("session.timeout.ms", 3, Integer.MAX_VALUE)
            .doc(
                    "How long the member may be silent before its partitions go to others. By default the brokers decide.");
    static final Setting<Boolean> AUTO_COMMIT = Setting.flag("enable.auto.commit")
            .orElse(true)
            .doc("Commits what earlier polls returned: now and then, before a partition is given up, and on close.");
    static final Setting<Integer> AUTO_COMMIT_INTERVAL = Setting.integer(
                    "auto.commit.interval.ms", 1, Integer.MAX_VALUE)
            .orElse(5_000)
            .doc("The time between automatic commits.");
    static final Setting<Integer> MAX_POLL_INTERVAL = Setting.integer("max.poll.interval.ms", 1, Integer.MAX_VALUE)
            .orElse(300_000)
            .doc("A member that does not poll for this long leaves its group, until it polls again.");

    static Optional<GroupSettings> from(Settings settings) {
        return Optional.of(settings.get(ID))
                .filter(id -> !id.isEmpty())
                .map(id -> new GroupSettings(
                        id,
                        settings.get(INSTANCE_ID),
                        settings.given(SESSION_TIMEOUT).orElse(0),
                        settings.get(AUTO_COMMIT),
                        Duration.ofMillis(settings.get(AUTO_COMMIT_INTERVAL)),
                        Duration.ofMillis(settings.get(MAX_POLL_INTERVAL))));
    }
}
