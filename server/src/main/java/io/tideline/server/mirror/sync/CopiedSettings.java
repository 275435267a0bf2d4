package io.tideline.server.mirror.sync;

import io.tideline.coordinator.cluster.controller.AlterTopic;
import io.tideline.coordinator.cluster.controller.TopicSettings;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.log.config.LogSettings;
import io.tideline.server.mirror.source.SourceSettings;
import io.tideline.settings.Setting;
import io.tideline.settings.SettingException;
import io.tideline.settings.Settings;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/**
 * The settings that the copy of a topic gets.
 *
 * @param dropped the topic's own settings at the source that it cannot have here, as {@code name=value}
 */
public record CopiedSettings(Map<String, String> overrides, List<String> dropped) {
    /**
     * These decide what a topic accepts and keeps. Where the source's brokers have another default than ours, the copy
     * gets the source's as its own.
     */
    private static final Set<String> INHERITED = Set.of(
            "cleanup.policy",
            "retention.ms",
            "retention.bytes",
            "segment.ms",
            "segment.bytes",
            "delete.retention.ms",
            "min.compaction.lag.ms",
            "max.compaction.lag.ms",
            "compression.type",
            "max.message.bytes",
            "message.timestamp.type",
            "message.timestamp.before.max.ms",
            "message.timestamp.after.max.ms");
    /** These name brokers, so each cluster has its own. */
    private static final Set<String> LOCAL =
            Set.of(TopicSettings.LEADER_THROTTLED.name(), TopicSettings.FOLLOWER_THROTTLED.name());

    /** @param broker the settings in effect on this broker */
    static CopiedSettings of(SourceSettings source, Settings broker) {
        Map<String, String> overrides = new TreeMap<>();
        List<String> dropped = new ArrayList<>();
        new TreeMap<>(source.inEffect()).forEach((name, value) -> {
            boolean wanted = source.overridden().contains(name)
                    || (INHERITED.contains(name) && !value.equals(defaultOf(name, broker)));
            if (wanted && !LOCAL.contains(name)) {
                try {
                    overrides.putAll(
                            TopicSettings.SET.parse(Map.of(name, value)).asText());
                } catch (SettingException unsupported) {
                    dropped.add(name + "=" + value);
                }
            }
        });
        return new CopiedSettings(overrides, dropped);
    }

    /** The change that gives a copy these settings, if it needs one. */
    Optional<AlterTopic> changeOf(TopicImage copy) {
        Set<String> unset = new TreeSet<>(copy.settings().keySet());
        unset.removeAll(overrides.keySet());
        unset.removeAll(LOCAL);
        return unset.isEmpty() && copy.settings().entrySet().containsAll(overrides.entrySet())
                ? Optional.empty()
                : Optional.of(new AlterTopic(copy.name(), overrides, unset));
    }

    private static String defaultOf(String name, Settings broker) {
        Setting<?> setting = TopicSettings.SET.named(name);
        for (Setting<?> fallback : TopicSettings.fallbacksOf(setting)) {
            String given = broker.asText().get(fallback.name());
            if (given != null) {
                return LogSettings.inTopicUnit(fallback, given);
            }
        }
        return setting.defaultText().orElse("");
    }
}
