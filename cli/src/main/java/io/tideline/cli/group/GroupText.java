package io.tideline.cli.group;

import io.tideline.client.GroupDescription;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.console.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The text output of the group commands. */
final class GroupText {
    private static final String NOTHING = "-";

    private GroupText() {}

    static String summaryOf(List<GroupDescription> groups) {
        var table = new Table("NAME", "STATE", "PROTOCOL", "MEMBERS");
        groups.forEach(
                group -> table.add(group.name(), nameOf(group.state()), nameOf(group.protocol()), group.memberCount()));
        return table.toString();
    }

    static String of(GroupDescription group, List<Lag> lags) {
        List<String> parts = new ArrayList<>();
        parts.add("Group %s: %s, %s, %s protocol"
                .formatted(
                        group.name(),
                        nameOf(group.state()),
                        ProgressCounter.countOf(group.memberCount(), "member"),
                        nameOf(group.protocol())));
        if (!group.members().isEmpty()) {
            var members = new Table("MEMBER", "CLIENT", "HOST", "PARTITIONS");
            group.members()
                    .forEach(member -> members.add(
                            member.id(),
                            member.clientId(),
                            member.host(),
                            member.assignment().size()));
            parts.add(members.toString());
        }
        if (!lags.isEmpty()) {
            var table = new Table("TOPIC", "PARTITION", "OFFSET", "END", "LAG", "LAG-SECONDS", "MEMBER");
            for (Lag lag : lags) {
                table.add(
                        lag.partition().topic(),
                        lag.partition().partition(),
                        orNothing(lag.offset()),
                        orNothing(lag.end()),
                        orNothing(lag.records()),
                        lag.age() == null
                                ? NOTHING
                                : String.format(Locale.ROOT, "%.1f", lag.age().toMillis() / 1e3),
                        lag.member() == null ? NOTHING : lag.member().id());
            }
            parts.add(table.toString());
        }
        return String.join("\n\n", parts);
    }

    static String of(List<OffsetReset> moves) {
        var table = new Table("TOPIC", "PARTITION", "OFFSET", "NEW-OFFSET");
        moves.forEach(move ->
                table.add(move.partition().topic(), move.partition().partition(), orNothing(move.from()), move.to()));
        return table.toString();
    }

    static String nameOf(Enum<?> constant) {
        return constant.name().toLowerCase(Locale.ROOT);
    }

    private static String orNothing(@Nullable Long number) {
        return Objects.toString(number, NOTHING);
    }
}
