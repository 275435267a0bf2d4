package io.tideline.cli.topic;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.tideline.cli.cluster.MoveOptions;
import io.tideline.cli.cluster.ReassignmentRunner;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.connect.NewTopicOptions;
import io.tideline.cli.connect.PartitionOption;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.NewTopic;
import io.tideline.client.TopicDescription;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.console.Table;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code tideline topic}. */
@Command(name = "topic", description = "Creates, shows, changes and deletes topics.")
public final class TopicCommand {
    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    public TopicCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Command(name = "create", description = "Creates a topic. What is left out follows the brokers' settings.")
    void create(@Parameters(paramLabel = "NAME") String name, @Mixin NewTopicOptions shape) throws IOException {
        NewTopic request = shape.applyTo(NewTopic.named(name));
        try (Admin admin = clients.admin()) {
            TopicDescription topic = admin.createTopic(request);
            print(
                    TopicJson.of(topic),
                    "Created topic %s, with %s and replication factor %d."
                            .formatted(
                                    name,
                                    ProgressCounter.countOf(topic.partitions().size(), "partition"),
                                    TopicText.replicationFactor(topic)));
        }
    }

    @Command(name = "list", description = "Lists the topics.")
    void list(
            @Option(names = "--internal", description = "Includes the topics in which coordinators keep their state.")
                    boolean internal)
            throws IOException {
        try (Admin admin = clients.admin()) {
            List<TopicDescription> topics = TopicListing.withoutOffsets(admin, internal);
            print(TopicJson.summaryOf(topics), TopicText.summaryOf(topics));
        }
    }

    @Command(name = "describe", description = "Shows a topic's settings, and each partition's replicas and offsets.")
    void describe(
            @Parameters(paramLabel = "NAME", arity = "0..1", description = "Default: every topic.") @Nullable
                    String name,
            @Option(names = "--internal", description = "Without a name, includes the coordinators' topics.")
                    boolean internal)
            throws IOException, InterruptedException {
        try (Admin admin = clients.admin()) {
            if (name != null) {
                TopicDescription topic = admin.describeTopic(name);
                print(TopicJson.of(topic), TopicText.of(topic));
            } else {
                List<TopicDescription> topics = TopicListing.withOffsets(admin, internal);
                print(TopicJson.of(topics), TopicText.of(topics));
            }
        }
    }

    @Command(name = "alter", description = "Changes a topic's settings, partitions or replicas while it is in use.")
    void alter(
            @Parameters(paramLabel = "NAME") String name,
            @Option(
                            names = {"-c", "--topic-config"},
                            paramLabel = "KEY=VALUE",
                            description = "A topic setting to add or replace.")
                    @Nullable
                    Map<String, String> set,
            @Option(names = "--unset", paramLabel = "KEY", description = "A setting to hand back to the brokers.")
                    @Nullable
                    Set<String> unset,
            @Option(
                            names = {"-p", "--partitions"},
                            paramLabel = "N",
                            description =
                                    "A higher number of partitions. Keys then map to other partitions than before.")
                    @Nullable
                    Integer partitions,
            @Option(
                            names = {"-r", "--replication-factor"},
                            paramLabel = "N",
                            description = "Adds or drops replicas until each partition has this many.")
                    @Nullable
                    Integer replicationFactor,
            @Mixin MoveOptions moves)
            throws IOException {
        boolean changesAtOnce = set != null || unset != null || partitions != null;
        if (!changesAtOnce && replicationFactor == null) {
            throw new UsageException(
                    "Say what to change, with -c KEY=VALUE, --unset KEY, --partitions or --replication-factor.");
        }
        if (changesAtOnce && moves.isDryRun()) {
            throw new UsageException("--dry-run goes with --replication-factor alone.");
        }
        try (Admin admin = clients.admin()) {
            ReassignmentRunner runner = new ReassignmentRunner(admin, console, options.isJson(), moves);
            if (set != null || unset != null) {
                admin.alterTopic(
                        name, Objects.requireNonNullElse(set, Map.of()), Objects.requireNonNullElse(unset, Set.of()));
            }
            if (partitions != null) {
                admin.increasePartitions(name, partitions);
            }
            if (replicationFactor != null) {
                runner.carryOut(admin.planReplicationFactor(name, replicationFactor));
            } else {
                print(named(name), "Altered topic " + name + ".");
            }
        }
    }

    @Command(name = "trim", description = "Drops a topic's records below an offset or before a time, for good.")
    void trim(
            @Parameters(paramLabel = "NAME") String name,
            @Option(
                            names = {"-o", "--offset"},
                            paramLabel = "N|@TIME|end",
                            required = true,
                            description =
                                    "The first offset to keep, which needs -p; a time, as in @2026-03-01T09:30:00Z or @-7d; or end to keep nothing.")
                    String offset,
            @Option(
                            names = {"-p", "--partition"},
                            paramLabel = "N",
                            description = "Only this partition. Default: all.")
                    @Nullable
                    Integer partition)
            throws IOException {
        TrimPoint point = TrimPoint.parse(offset);
        try (Admin admin = clients.admin()) {
            TopicDescription topic = admin.describeTopic(name);
            List<TopicPartition> chosen = PartitionOption.select(
                    partition,
                    topic.partitions().stream()
                            .map(each -> new TopicPartition(name, each.partition()))
                            .toList());
            Map<TopicPartition, Long> firstKept = point.resolve(topic, chosen, clients);
            var table = new Table("PARTITION", "LOG-START");
            var starts = new JsonArray();
            for (TopicPartition each : chosen) {
                Long kept = firstKept.get(each);
                long start = kept == null ? admin.trim(each) : admin.trim(each, kept);
                table.add(each.partition(), start);
                starts.add(TopicJson.logStart(each.partition(), start));
            }
            JsonObject json = named(name);
            json.add("partitions", starts);
            print(json, table.toString());
        }
    }

    @Command(name = "delete", description = "Deletes a topic and its records, for good.")
    void delete(@Parameters(paramLabel = "NAME") String name) throws IOException {
        try (Admin admin = clients.admin()) {
            admin.deleteTopic(name);
            print(named(name), "Deleted topic " + name + ".");
        }
    }

    private static JsonObject named(String name) {
        var json = new JsonObject();
        json.addProperty("name", name);
        return json;
    }

    private void print(JsonElement json, String text) throws IOException {
        console.println(options.isJson() ? json.toString() : text);
    }
}
