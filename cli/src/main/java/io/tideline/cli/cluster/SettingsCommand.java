package io.tideline.cli.cluster;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.LiveSetting;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Table;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The command {@code tideline cluster settings}. */
@Command(
        name = "settings",
        description = "Changes broker settings while the cluster runs, and lists those that are set.")
final class SettingsCommand implements Callable<Integer> {
    @Option(
            names = "--broker",
            paramLabel = "BROKER",
            description = "Makes the change for this broker. Default: for all.")
    @Nullable
    Integer broker;

    @Option(names = "--set", paramLabel = "KEY=VALUE", description = "A setting to add or replace.")
    Map<String, String> set = new LinkedHashMap<>();

    @Option(names = "--unset", paramLabel = "KEY", description = "A setting to remove.")
    Set<String> unset = new LinkedHashSet<>();

    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    SettingsCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Override
    public Integer call() throws IOException {
        boolean changes = !set.isEmpty() || !unset.isEmpty();
        if (broker != null && !changes) {
            throw new UsageException("--broker needs --set or --unset.");
        }
        try (Admin admin = clients.admin()) {
            if (broker != null) {
                admin.alterBrokerSettings(broker, set, unset);
            } else if (changes) {
                admin.alterBrokerSettings(set, unset);
            }
            print(admin.listBrokerSettings());
        }
        return ExitCode.OK;
    }

    private void print(List<LiveSetting> live) throws IOException {
        var table = new Table("BROKER", "SETTING", "VALUE");
        var rows = new JsonArray();
        for (LiveSetting setting : live) {
            Integer id = setting.broker().isPresent() ? setting.broker().getAsInt() : null;
            table.add(
                    Objects.toString(id, "all"),
                    setting.name(),
                    setting.value() + (setting.hasEffect() ? "" : " (no effect)"));
            var row = new JsonObject();
            row.addProperty("broker", id);
            row.addProperty("name", setting.name());
            row.addProperty("value", setting.value());
            row.addProperty("hasEffect", setting.hasEffect());
            rows.add(row);
        }
        var json = new JsonObject();
        json.add("settings", rows);
        if (options.isJson()) {
            console.println(json.toString());
        } else {
            console.println(rows.isEmpty() ? "No live settings are set." : table.toString());
        }
    }
}
