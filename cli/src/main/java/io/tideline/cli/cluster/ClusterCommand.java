package io.tideline.cli.cluster;

import com.google.gson.Gson;
import com.google.gson.JsonObject;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.ClusterHealth;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.ProgressCounter;
import java.io.IOException;
import java.util.Optional;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code tideline cluster}. */
@Command(name = "cluster", description = "Shows a cluster's health, and moves work between its brokers.")
public final class ClusterCommand {
    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    private ClusterCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    public static CommandLine create(Console console, GlobalOptions options, Clients clients) {
        return new CommandLine(new ClusterCommand(console, options, clients))
                .addSubcommand(new HealthCommand(console, options, clients))
                .addSubcommand(new SettingsCommand(console, options, clients))
                .addSubcommand(new UncleanElectionCommand(console, options, clients))
                .addSubcommand(new RecoverCommand(console, options, clients));
    }

    @Command(
            name = "drain",
            description = "Takes all leadership from a broker, until undrain. Exits with 1 if it is not safe to stop.")
    void drain(@Parameters(paramLabel = "BROKER") int id) throws IOException {
        try (Admin admin = clients.admin()) {
            Optional<String> danger = admin.drain(id);
            if (danger.isPresent()) {
                throw new CommandFailure("Broker %d is drained, but not safe to stop: %s.".formatted(id, danger.get()));
            }
            print(id, "Broker %d leads nothing, and is safe to stop.".formatted(id));
        }
    }

    @Command(name = "undrain", description = "Puts a drained or decommissioned broker back in service.")
    void undrain(@Parameters(paramLabel = "BROKER") int id) throws IOException {
        try (Admin admin = clients.admin()) {
            admin.undrain(id);
            print(id, "Broker %d is in service. Its leaderships return once it is in sync.".formatted(id));
        }
    }

    @Command(
            name = "rebalance",
            description = "Spreads replicas and leaders evenly over the live brokers and their racks.")
    void rebalance(
            @Mixin MoveOptions moves,
            @Option(names = "--cancel", description = "Takes every move that is under way back instead.")
                    boolean cancel)
            throws IOException {
        try (Admin admin = clients.admin()) {
            runner(admin, moves).carryOut(cancel ? admin.planCancellation() : admin.planRebalance());
        }
    }

    @Command(
            name = "decommission",
            description = "Moves every replica off a broker, live or dead, and gives it no more.")
    void decommission(@Parameters(paramLabel = "BROKER") int id, @Mixin MoveOptions moves) throws IOException {
        try (Admin admin = clients.admin()) {
            if (runner(admin, moves).carryOut(moves.dryRun ? admin.planDecommission(id) : admin.decommission(id))) {
                int replicas = admin.awaitReleased(id);
                if (replicas > 0) {
                    throw new CommandFailure(
                            "Broker %d still holds %s: their moves were cancelled or redirected. Run this again."
                                    .formatted(id, ProgressCounter.countOf(replicas, "replica")));
                }
                console.err().printf("Broker %d holds nothing, and can be switched off for good.%n", id);
            }
        }
    }

    @Command(
            name = "clear-incidents",
            description =
                    "Stops reporting the lost records, unclean elections and set-aside data so far. Deletes nothing.")
    void clearIncidents() throws IOException {
        try (Admin admin = clients.admin()) {
            ClusterHealth health = admin.clearIncidents();
            health.silentBrokers()
                    .forEach(id -> console.warn("Broker %d does not answer, so its incidents stay.".formatted(id)));
            var json = new JsonObject();
            json.add("cleared", new Gson().toJsonTree(health.incidents()));
            console.println(
                    options.isJson()
                            ? json.toString()
                            : health.incidents().isEmpty()
                                    ? "There was nothing to clear."
                                    : "Cleared:\n  " + String.join("\n  ", health.incidents()));
        }
    }

    private ReassignmentRunner runner(Admin admin, MoveOptions moves) {
        return new ReassignmentRunner(admin, console, options.isJson(), moves);
    }

    private void print(int broker, String text) throws IOException {
        var json = new JsonObject();
        json.addProperty("broker", broker);
        console.println(options.isJson() ? json.toString() : text);
    }
}
