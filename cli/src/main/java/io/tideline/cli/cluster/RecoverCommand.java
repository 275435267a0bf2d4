package io.tideline.cli.cluster;

import com.google.common.base.Joiner;
import com.google.gson.Gson;
import com.google.gson.JsonObject;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.RecoveryDescription;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.ProgressCounter;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The command {@code tideline cluster recover}. */
@Command(
        name = "recover",
        description = "Rebuilds ZooKeeper's data from the brokers, after it was lost or restored from an old copy.")
final class RecoverCommand implements Callable<Integer> {
    @Option(names = "--execute", description = "Carries the plan out. Without it, nothing is changed.")
    boolean execute;

    @Option(
            names = "--as-broker",
            paramLabel = "FILE",
            description =
                    "Calls with the rights of the broker that has these settings. Users cannot log in to a broker that has not joined.")
    @Nullable
    Path brokerSettings;

    @Option(
            names = "--without",
            paramLabel = "BROKER",
            split = ",",
            description = "Goes on without these brokers. What only they knew is lost.")
    List<Integer> without = new ArrayList<>();

    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    RecoverCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Override
    public Integer call() throws IOException {
        try (Admin admin = brokerSettings == null ? clients.admin() : clients.adminAsBroker(brokerSettings)) {
            RecoveryDescription plan = execute ? admin.recover(without) : admin.planRecovery(without);
            console.println(options.isJson() ? json(plan).toString() : text(plan));
        }
        return ExitCode.OK;
    }

    private String text(RecoveryDescription plan) {
        List<String> lines = new ArrayList<>();
        lines.add("Broker %d has the newest metadata of cluster %s: %s with %s, %s and %s."
                .formatted(
                        plan.source(),
                        plan.clusterId(),
                        ProgressCounter.countOf(plan.topics(), "topic"),
                        ProgressCounter.countOf(plan.partitions(), "partition"),
                        ProgressCounter.countOf(plan.users(), "user"),
                        ProgressCounter.countOf(plan.acls(), "ACL")));
        lines.add("Waiting: brokers " + Joiner.on(", ").join(plan.waiting()) + ".");
        if (!plan.absent().isEmpty()) {
            lines.add("Down, on other disks or left out: brokers "
                    + Joiner.on(", ").join(plan.absent()) + ", which may have newer metadata.");
        }
        if (plan.uncertainPartitions() > 0) {
            lines.add(
                    "A replica crashed or is absent in %s, so the longest log will lead there, in an unclean election."
                            .formatted(ProgressCounter.countOf(plan.uncertainPartitions(), "partition")));
        }
        lines.add("");
        if (execute) {
            lines.add(
                    "ZooKeeper holds the cluster again, and the brokers are joining it. 'tideline cluster health --wait' shows when they have.");
        } else if (without.containsAll(plan.absent())) {
            lines.add("Nothing was changed. Add --execute to replace what ZooKeeper holds with this.");
        } else {
            lines.add(
                    "Nothing was changed. Start the absent brokers, or if they are lost, add --without %s. Then add --execute."
                            .formatted(Joiner.on(',').join(plan.absent())));
        }
        return String.join("\n", lines);
    }

    private JsonObject json(RecoveryDescription plan) {
        var json = new JsonObject();
        json.addProperty("executed", execute);
        json.addProperty("clusterId", plan.clusterId());
        json.addProperty("source", plan.source());
        json.add("waiting", new Gson().toJsonTree(plan.waiting()));
        json.add("absent", new Gson().toJsonTree(plan.absent()));
        json.addProperty("topics", plan.topics());
        json.addProperty("partitions", plan.partitions());
        json.addProperty("uncertainPartitions", plan.uncertainPartitions());
        json.addProperty("users", plan.users());
        json.addProperty("acls", plan.acls());
        return json;
    }
}
