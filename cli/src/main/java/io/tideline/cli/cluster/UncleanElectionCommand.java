package io.tideline.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.PartitionDescription;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code tideline cluster elect-unclean}. */
@Command(
        name = "elect-unclean",
        description = "The last resort for partitions without a leader: elects a replica that may lack acked records.")
final class UncleanElectionCommand implements Callable<Integer> {
    @Parameters(paramLabel = "TOPIC")
    String topic = "";

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "N",
            description = "Only this partition. Default: all without a leader.")
    @Nullable
    Integer partition;

    @Option(names = "--accept-data-loss", description = "Does not ask for confirmation.")
    boolean confirmed;

    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    UncleanElectionCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Override
    public Integer call() throws IOException {
        try (Admin admin = clients.admin()) {
            List<Integer> leaderless = leaderless(admin);
            if (leaderless.isEmpty()) {
                throw new CommandFailure("Topic '%s' has no %s without a leader. Nothing was changed."
                        .formatted(topic, partition == null ? "partition" : "partition " + partition));
            }
            confirm(leaderless);
            List<Integer> left = admin.electUncleanly(topic, leaderless);
            report(leaderless.stream().filter(each -> !left.contains(each)).toList());
            if (!left.isEmpty()) {
                throw new CommandFailure("Partitions %s have no live replica to elect.".formatted(left));
            }
        }
        return ExitCode.OK;
    }

    private List<Integer> leaderless(Admin admin) {
        return admin.describeTopic(topic).partitions().stream()
                .filter(each -> each.leader().isEmpty() && (partition == null || partition == each.partition()))
                .map(PartitionDescription::partition)
                .toList();
    }

    private void confirm(List<Integer> partitions) throws IOException {
        if (confirmed) {
            return;
        }
        String risk =
                ("Partitions %s of '%s' are waiting for brokers that have all their acked records. Electing another"
                                + " replica drops, for good, the records that only those brokers have.")
                        .formatted(partitions, topic);
        if (!console.isTerminal(Console.Channel.IN)) {
            throw new UsageException(risk + " If they will never return, add --accept-data-loss.");
        }
        console.err().print(risk + "\nIf they will never return, type the topic's name: ");
        console.err().flush();
        String answer = new BufferedReader(new InputStreamReader(console.in(), UTF_8)).readLine();
        if (answer == null || !answer.strip().equals(topic)) {
            throw new CommandFailure("That is not the topic's name. Nothing was changed.");
        }
    }

    private void report(List<Integer> elected) throws IOException {
        var partitions = new JsonArray();
        elected.forEach(partitions::add);
        var json = new JsonObject();
        json.addProperty("topic", topic);
        json.add("elected", partitions);
        if (options.isJson() || !elected.isEmpty()) {
            console.println(
                    options.isJson()
                            ? json.toString()
                            : "Partitions %s of '%s' have a leader again.".formatted(elected, topic));
        }
    }
}
