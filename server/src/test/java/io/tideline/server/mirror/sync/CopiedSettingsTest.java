package io.tideline.server.mirror.sync;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.coordinator.cluster.controller.AlterTopic;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.model.TopicId;
import io.tideline.server.BrokerSettings;
import io.tideline.server.mirror.source.SourceSettings;
import io.tideline.settings.Settings;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.junit.jupiter.api.Test;

class CopiedSettingsTest {
    private static final Settings DEFAULTS = BrokerSettings.SET.parse(Map.of());

    @Test
    void defaultOfTheSourceThatKeepsMoreThanOursBecomesTheTopicsOwn() {
        var source = new SourceSettings(
                Map.of(
                        "retention.ms",
                        "-1",
                        "cleanup.policy",
                        "compact",
                        "retention.bytes",
                        "-1",
                        "min.insync.replicas",
                        "1"),
                Set.of());
        assertThat(CopiedSettings.of(source, DEFAULTS).overrides())
                .isEqualTo(Map.of("retention.ms", "-1", "cleanup.policy", "compact"));
    }

    @Test
    void defaultOfOursThatKeepsLessDoesNotApply() {
        var source = new SourceSettings(Map.of("retention.ms", "604800000"), Set.of());
        assertThat(CopiedSettings.of(source, DEFAULTS).overrides()).isEmpty();
        assertThat(CopiedSettings.of(source, DEFAULTS.overriddenBy(Map.of("log.retention.hours", "1")))
                        .overrides())
                .isEqualTo(source.inEffect());
    }

    @Test
    void settingThatCannotBeHadHereIsDroppedAndNamed() {
        Map<String, String> own = Map.of(
                "message.format.version", "3.0-IV1",
                "remote.storage.enable", "true",
                "leader.replication.throttled.replicas", "0:7",
                "min.insync.replicas", "1");

        CopiedSettings copied = CopiedSettings.of(new SourceSettings(own, own.keySet()), DEFAULTS);

        assertThat(copied.overrides()).isEqualTo(Map.of("min.insync.replicas", "1"));
        assertThat(copied.dropped()).containsExactly("message.format.version=3.0-IV1", "remote.storage.enable=true");
    }

    @Test
    void copyFollowsTheSourceButKeepsItsThrottles() {
        var copied = new CopiedSettings(Map.of("retention.ms", "5"), List.of());
        assertThat(copied.changeOf(
                        topicWith(Map.of("retention.ms", "5", "leader.replication.throttled.replicas", "*"))))
                .isEmpty();
        assertThat(copied.changeOf(topicWith(Map.of("retention.bytes", "9"))))
                .contains(new AlterTopic("orders", copied.overrides(), Set.of("retention.bytes")));
    }

    private static TopicImage topicWith(Map<String, String> settings) {
        return new TopicImage("orders", new TopicId(1, 1), 0, settings, List.of(), Optional.empty());
    }
}
