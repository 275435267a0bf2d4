package io.tideline.cli.mirror;

import static io.tideline.testkit.console.ProgressCounter.countOf;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import io.tideline.cli.console.ByteCounts;
import io.tideline.client.MirrorComparison;
import io.tideline.client.MirrorDescription;
import io.tideline.client.MirrorPlan;
import io.tideline.client.MirrorPromotion;
import io.tideline.server.access.LogText;
import io.tideline.testkit.console.Table;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.TreeMap;

/** The output of the mirror commands for people. */
final class MirrorText {
    private static final String UNKNOWN = "unknown";
    private static final int NAMES_IN_LINE = 20;

    private MirrorText() {}

    static String of(MirrorPlan plan) {
        var table = new Table("TOPIC", "PARTITIONS", "REPLICAS", "RECORDS", "SIZE");
        for (MirrorPlan.Topic topic : plan.topics()) {
            table.add(
                    plain(topic.name()),
                    topic.partitions(),
                    topic.replicationFactor(),
                    topic.records(),
                    size(topic.bytes()));
        }
        return "From cluster %s: %s, %s and %s.\n\n%s\n\nDisk needed here, for all replicas: %s. Free: %s."
                        .formatted(
                                plain(plan.sourceClusterId()),
                                countOf(plan.topics().size(), "topic"),
                                countOf(plan.groups().size(), "group"),
                                countOf(plan.acls(), "ACL"),
                                table,
                                size(plan.diskNeededBytes()),
                                size(plan.diskFreeBytes()))
                + activeGroups(plan.activeGroups())
                + section("Does not carry over:", plan.warnings())
                + section("The mirror cannot be created:", plan.obstacles());
    }

    static String listOf(List<MirrorDescription> mirrors) {
        var table = new Table("MIRROR", "FROM", "TOPICS", "MIRRORED", "PROMOTED", "THROTTLE");
        for (MirrorDescription mirror : mirrors) {
            table.add(
                    mirror.name(),
                    mirror.bootstrapServers(),
                    mirror.topics().isEmpty() ? "(all)" : mirror.topics(),
                    mirror.mirroredTopics(),
                    mirror.promotedTopics(),
                    mirror.bytesPerSecond().isPresent() ? size(mirror.bytesPerSecond()) + "/s" : "off");
        }
        return table.toString();
    }

    static String of(MirrorDescription mirror) {
        var table = new Table("TOPIC", "PARTITIONS", "STATE", "LAG", "LAG-SECONDS");
        mirror.partitions().stream()
                .collect(groupingBy(partition -> partition.name().topic(), TreeMap::new, toList()))
                .forEach((topic, partitions) -> {
                    var totals = new MirrorTotals(partitions);
                    OptionalLong lag = totals.lagRecords();
                    table.add(
                            topic,
                            partitions.size(),
                            totals.state().name().toLowerCase(Locale.ROOT),
                            lag.isPresent() ? lag.getAsLong() : "-",
                            totals.lagTime().map(MirrorText::seconds).orElse("-"));
                });
        return "Mirror %s from %s: %s.\n\n%s"
                        .formatted(mirror.name(), mirror.bootstrapServers(), progressOf(mirror), table)
                + activeGroups(mirror.activeGroups())
                + section("Problems:", mirror.problems());
    }

    static String progressOf(MirrorDescription mirror) {
        if (mirror.mirroredTopics() == 0) {
            return mirror.promotedTopics() == 0 ? "no topics yet" : "every topic is promoted";
        }
        var totals = new MirrorTotals(mirror.partitions());
        return totals.lagRecords().isEmpty() || totals.lagTime().isEmpty()
                ? "the lag is not known"
                : "%s and %s s behind"
                        .formatted(
                                countOf(totals.lagRecords().getAsLong(), "record"),
                                seconds(totals.lagTime().get()));
    }

    static String of(Verification verification) {
        long unchecked = verification.unchecked();
        String same = unchecked > 0
                ? "No difference found"
                : verification.gaps().isEmpty() ? "Identical" : "Identical as far as copied";
        long removed = verification.total(MirrorComparison::removedRecords);
        return "%s. Compared %s: %,d records are the same on both sides, and %,d differ."
                        .formatted(
                                verification.isIdentical() ? same : "Different",
                                countOf(verification.partitions().size(), "partition"),
                                verification.total(MirrorComparison::equalRecords),
                                verification.total(MirrorComparison::differentRecords))
                + (removed == 0 ? "" : " Compaction or retention has removed %,d from one side.".formatted(removed))
                + (unchecked == 0
                        ? ""
                        : " Could not check whether compaction explains %s that one side lacks."
                                .formatted(countOf(unchecked, "record")))
                + section("The first differences:", verification.differences())
                + section("What may not be here:", verification.gaps());
    }

    static String of(MirrorPromotion promotion) {
        if (!promotion.obstacles().isEmpty()) {
            return section("Nothing was promoted:", promotion.obstacles()).stripLeading();
        }
        return "Promoted %s: %s.".formatted(countOf(promotion.promoted().size(), "topic"), some(promotion.promoted()))
                + section("Take note:", promotion.warnings());
    }

    static String deleted(String name, List<String> readOnlyTopics) {
        return "Deleted mirror %s.".formatted(name)
                + (readOnlyTopics.isEmpty()
                        ? ""
                        : (" These topics were not promoted, and stay read-only: %s. Delete them, promote them with --force, or"
                                        + " create the mirror again.")
                                .formatted(some(readOnlyTopics)));
    }

    /** A paragraph to append, which is empty if there are no sentences. */
    static String section(String heading, List<String> sentences) {
        return sentences.isEmpty()
                ? ""
                : sentences.stream().map(MirrorText::plain).collect(joining("\n  ", "\n\n" + heading + "\n  ", ""));
    }

    /** Any client of the source can name a group, and that name must not command the operator's terminal. */
    static String plain(String text) {
        return LogText.oneLine(text, Integer.MAX_VALUE);
    }

    private static String activeGroups(List<String> groups) {
        return groups.isEmpty() ? "" : "\n\nGroups that are active at the source: " + some(groups) + ".";
    }

    private static String some(List<String> names) {
        return names.stream().limit(NAMES_IN_LINE).map(MirrorText::plain).collect(joining(", "))
                + (names.size() > NAMES_IN_LINE ? " and %,d more".formatted(names.size() - NAMES_IN_LINE) : "");
    }

    private static String size(OptionalLong bytes) {
        return bytes.isPresent() ? ByteCounts.format(bytes.getAsLong()) : UNKNOWN;
    }

    private static String seconds(Duration length) {
        return String.format(Locale.ROOT, "%.1f", length.toMillis() / 1e3);
    }
}
