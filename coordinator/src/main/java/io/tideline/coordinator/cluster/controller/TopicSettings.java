package io.tideline.coordinator.cluster.controller;

import io.tideline.log.config.LogSettings;
import io.tideline.model.ApiException;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingException;
import io.tideline.settings.SettingSet;
import io.tideline.settings.Settings;
import io.tideline.v1.ErrorCode;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** The settings that a topic may override. */
public final class TopicSettings {
    private static final int MAX_VALUE_LENGTH = 1_000;

    public static final Setting<Integer> MIN_IN_SYNC = Setting.integer("min.insync.replicas", 1, Short.MAX_VALUE)
            .orElse(2)
            .doc("How many replicas must be in sync for records to commit, capped at the replication factor. "
                    + "With fewer, `acks=all` writes fail with `NOT_ENOUGH_REPLICAS`.");

    public static final Setting<Boolean> UNCLEAN_ELECTION = Setting.oneOf(
                    "unclean.leader.election.enable", List.of(false))
            .orElse(false)
            .doc("The only value is `false`. To elect a replica that may lack acknowledged records, run "
                    + "`tideline cluster elect-unclean`.");

    public static final SettingSet SET = new SettingSet(
            "topic",
            Stream.concat(LogSettings.TOPIC.stream(), Stream.of(MIN_IN_SYNC, UNCLEAN_ELECTION))
                    .toList());

    private TopicSettings() {}

    /** @throws ApiException with {@code INVALID_SETTING} */
    static Settings check(Map<String, String> overrides, Collection<String> otherNames) {
        try {
            otherNames.forEach(SET::named);
            overrides.forEach((name, value) -> {
                if (value.length() > MAX_VALUE_LENGTH) {
                    throw new SettingException(name + " has a value of more than " + MAX_VALUE_LENGTH + " characters.");
                }
            });
            return SET.parse(overrides);
        } catch (SettingException e) {
            throw new ApiException(ErrorCode.INVALID_SETTING, String.valueOf(e.getMessage()));
        }
    }

    /** @throws ApiException with {@code INVALID_SETTING} for a setting that a broker of this level could not read */
    static void checkLevel(Map<String, String> overrides, FeatureLevel level) {
        if (!level.isAtLeast(FeatureLevel.V2) && overrides.containsKey(LogSettings.MAX_DECOMPRESSED_MESSAGE_BYTES)) {
            throw new ApiException(
                    ErrorCode.INVALID_SETTING,
                    LogSettings.MAX_DECOMPRESSED_MESSAGE_BYTES + " needs feature level 2. Upgrade every broker first.");
        }
    }

    static int minInSync(Map<String, String> overrides, int fallback) {
        String text = overrides.get(MIN_IN_SYNC.name());
        return text == null ? fallback : Integer.parseInt(text);
    }
}
