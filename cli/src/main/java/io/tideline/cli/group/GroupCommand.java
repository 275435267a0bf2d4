package io.tideline.cli.group;

import com.google.gson.JsonElement;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.connect.PartitionOption;
import io.tideline.cli.connect.StartPosition;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.Consumer;
import io.tideline.client.GroupDescription;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.ProgressCounter;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code tideline group}. */
@Command(name = "group", description = "Shows consumer groups, moves their offsets, and deletes them.")
public final class GroupCommand {
    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    public GroupCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Command(name = "list", description = "Lists the groups.")
    void list() throws IOException {
        try (Admin admin = clients.admin()) {
            List<GroupDescription> groups = admin.listGroups();
            print(GroupJson.summaryOf(groups), GroupText.summaryOf(groups));
        }
    }

    @Command(name = "describe", description = "Shows a group's members, and its lag in records and in seconds.")
    void describe(@Parameters(paramLabel = "GROUP") String name) throws IOException {
        try (Admin admin = clients.admin();
                Consumer consumer = clients.consumer(LagCalculator.CONSUMER_SETTINGS)) {
            GroupDescription group = admin.describeGroup(name);
            List<Lag> lags = new LagCalculator(admin, consumer, console).of(group);
            print(GroupJson.of(group, lags), GroupText.of(group, lags));
        }
    }

    @Command(
            name = "reset",
            description = "Moves the offsets of a group that has no members. Previews until --execute.")
    void reset(
            @Parameters(paramLabel = "GROUP") String name,
            @Option(
                            names = {"-o", "--offset"},
                            paramLabel = "WHERE",
                            required = true,
                            description = "Where to in each partition: start, end, an offset, -N for the last N, or"
                                    + " @TIME, as in @2026-03-01T09:30:00Z, @1772357400000 or @-1h.")
                    String where,
            @Option(
                            names = {"-t", "--topic"},
                            paramLabel = "TOPIC",
                            description = "May be repeated. Default: every topic that the group has offsets for.")
                    @Nullable
                    Set<String> topics,
            @Option(
                            names = {"-p", "--partition"},
                            paramLabel = "N",
                            description = "Only this partition. Default: all.")
                    @Nullable
                    Integer partition,
            @Option(names = "--execute", description = "Stores the new offsets.") boolean execute)
            throws IOException {
        StartPosition target = StartPosition.ofOption(where);
        try (Admin admin = clients.admin();
                Consumer consumer = clients.consumer(Map.of())) {
            requireNoMembers(admin, name);
            Map<TopicPartition, Long> current = admin.committedOffsets(name);
            List<TopicPartition> chosen = (topics == null ? topicsOf(name, current) : topics)
                    .stream()
                            .flatMap(topic -> PartitionOption.select(partition, consumer.partitionsFor(topic)).stream())
                            .toList();
            Map<TopicPartition, Long> offsets = target.resolve(consumer, consumer.endOffsets(chosen));
            if (execute) {
                admin.setOffsets(name, offsets);
            }
            List<OffsetReset> moves = offsets.entrySet().stream()
                    .map(offset -> new OffsetReset(offset.getKey(), current.get(offset.getKey()), offset.getValue()))
                    .sorted(Comparator.comparing(OffsetReset::partition, Lag.ORDER))
                    .toList();
            print(GroupJson.ofReset(name, moves, execute), GroupText.of(moves));
            if (!execute) {
                console.warn("Nothing has changed. Add --execute to store these offsets.");
            }
        }
    }

    /** The coordinator would refuse too, but a preview should not promise what cannot be done. */
    private static void requireNoMembers(Admin admin, String name) {
        try {
            int members = admin.describeGroup(name).memberCount();
            if (members > 0) {
                throw new CommandFailure("Group '%s' has %s, so its offsets cannot be reset. Stop its consumers first."
                        .formatted(name, ProgressCounter.countOf(members, "member")));
            }
        } catch (TidelineException e) {
            // A reset may create a group, to say where it is to begin.
            if (e.code() != TidelineException.Code.UNKNOWN_GROUP) {
                throw e;
            }
        }
    }

    private static Set<String> topicsOf(String group, Map<TopicPartition, Long> offsets) {
        if (offsets.isEmpty()) {
            throw new CommandFailure(
                    "Group '%s' has no offsets. Check the name with 'tideline group list', or name a topic with -t."
                            .formatted(group));
        }
        return offsets.keySet().stream().map(TopicPartition::topic).collect(Collectors.toCollection(TreeSet::new));
    }

    @Command(name = "delete", description = "Deletes a group that has no members, and its offsets.")
    void delete(@Parameters(paramLabel = "GROUP") String name) throws IOException {
        try (Admin admin = clients.admin()) {
            admin.deleteGroup(name);
            print(GroupJson.named(name), "Deleted group " + name + ".");
        }
    }

    private void print(JsonElement json, String text) throws IOException {
        console.println(options.isJson() ? json.toString() : text);
    }
}
