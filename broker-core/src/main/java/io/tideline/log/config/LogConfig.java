package io.tideline.log.config;

import io.tideline.settings.SettingSet;
import java.util.Map;
import java.util.Optional;

/**
 * The resolved settings of one log. {@link LogSettings} makes it and explains each value. A limit that is off is
 * {@link Long#MAX_VALUE}.
 */
public record LogConfig(
        RollPolicy roll,
        int indexIntervalBytes,
        int maxMessageBytes,
        int maxDecompressedMessageBytes,
        boolean logAppendTime,
        long flushMessages,
        long flushMs,
        Retention retention,
        Optional<Compaction> compaction,
        long producerExpirationMs) {
    public static final LogConfig DEFAULT = LogSettings.resolve(
            new SettingSet("broker", LogSettings.BROKER).parse(Map.of()),
            new SettingSet("topic", LogSettings.TOPIC).parse(Map.of()));

    public record Retention(long maxAgeMs, long maxBytes, long deleteDelayMs) {}

    public record Compaction(double minDirtyRatio, long minLagMs, long maxLagMs, long tombstoneRetentionMs) {}

    public boolean compact() {
        return compaction.isPresent();
    }
}
