package io.tideline.cli.node;

import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.console.Signal;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.process.ParentWatchdog;
import io.tideline.testkit.process.SettingsFile;
import io.tideline.testkit.zookeeper.ZooKeeperNode;
import io.tideline.testkit.zookeeper.ZooKeeperSettings;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.apache.zookeeper.server.admin.AdminServer.AdminServerException;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Parameters;

/** The command {@code tideline zookeeper}. */
@Command(name = "zookeeper", description = "Runs one ZooKeeper server, alone or as a member of an ensemble.")
public final class ZooKeeperCommand implements Callable<Integer> {
    private static final long BROKERS_FIRST_MS = 3_000;

    private final Console console;
    private final GlobalOptions options;

    @Parameters(paramLabel = "FILE", description = "ZooKeeper's settings, as in zoo.cfg. Only dataDir is required.")
    private Path file = Path.of("");

    public ZooKeeperCommand(Console console, GlobalOptions options) {
        this.console = console;
        this.options = options;
    }

    @Override
    public Integer call() throws IOException, AdminServerException {
        var settings =
                ZooKeeperSettings.parse(options.settingsOver(SettingsFile.read(file), ZooKeeperSettings.SET, console));
        ParentWatchdog.watch(console.in());
        exitOnSignals();
        ZooKeeperNode.run(settings, file);
        return ExitCode.SOFTWARE;
    }

    /** ZooKeeper syncs each change before it answers, so there is nothing to finish first. */
    private static void exitOnSignals() {
        // Ctrl-C reaches the parent's whole process group at once, and the brokers need ZooKeeper to stop in good
        // order.
        long delayMs = ParentWatchdog.isAttached() ? BROKERS_FIRST_MS : 0;
        Signal.onAny(() -> CompletableFuture.delayedExecutor(delayMs, TimeUnit.MILLISECONDS)
                .execute(() -> System.exit(0)));
    }
}
