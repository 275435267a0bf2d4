package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.group.GroupException;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingException;
import io.tideline.settings.Settings;
import java.time.Duration;
import java.util.List;

/** The broker's settings for classic groups, under Kafka's names. */
public record ClassicSettings(long initialDelayMs, long minSessionMs, long maxSessionMs, int maxSize) {
    public static final Setting<Duration> INITIAL_DELAY = Setting.millis("group.initial.rebalance.delay.ms", 0)
            .orElse(3_000)
            .doc("How long an empty classic group waits for more members after the first has joined.");
    private static final Setting<Duration> MIN_SESSION = Setting.millis("group.min.session.timeout.ms", 1)
            .orElse(6_000)
            .doc("The shortest session timeout that a member may ask for.");
    private static final Setting<Duration> MAX_SESSION = Setting.millis("group.max.session.timeout.ms", 1)
            .orElse(1_800_000)
            .doc("The longest session timeout that a member may ask for.");
    private static final Setting<Integer> MAX_SIZE = Setting.integer("group.max.size", 1, Integer.MAX_VALUE)
            .orElse(Integer.MAX_VALUE)
            .doc("How many members a classic group may have.");

    public static final List<Setting<?>> ALL = List.of(INITIAL_DELAY, MIN_SESSION, MAX_SESSION, MAX_SIZE);

    public ClassicSettings {
        if (minSessionMs > maxSessionMs) {
            throw new SettingException(
                    "%s exceeds %s, so nobody could join a group.".formatted(MIN_SESSION.name(), MAX_SESSION.name()));
        }
    }

    public static ClassicSettings from(Settings settings) {
        return new ClassicSettings(
                settings.get(INITIAL_DELAY).toMillis(),
                settings.get(MIN_SESSION).toMillis(),
                settings.get(MAX_SESSION).toMillis(),
                settings.get(MAX_SIZE));
    }

    /** @throws GroupException if a member may not ask for this session timeout */
    public void checkSessionTimeout(int timeoutMs) {
        if (timeoutMs < minSessionMs || timeoutMs > maxSessionMs) {
            throw new GroupException(
                    GroupException.Reason.INVALID_SESSION_TIMEOUT,
                    "session.timeout.ms must be from %d to %d, not %d."
                            .formatted(minSessionMs, maxSessionMs, timeoutMs));
        }
    }
}
