package io.tideline.cli.node;

import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.console.Signal;
import io.tideline.server.BrokerServer;
import io.tideline.server.BrokerSettings;
import io.tideline.server.ServerProperties;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.process.ParentWatchdog;
import io.tideline.testkit.process.SettingsFile;
import java.io.IOException;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The command {@code tideline server}. */
@Command(name = "server", description = "Runs one broker, until SIGINT or SIGTERM.")
public final class ServerCommand implements Callable<Integer> {
    private final Console console;
    private final GlobalOptions options;
    private final Runnable warmUp;

    @Parameters(paramLabel = "FILE", description = "The broker's settings, as key=value lines.")
    private Path file = Path.of("");

    public ServerCommand(Console console, GlobalOptions options, Runnable warmUp) {
        this.console = console;
        this.options = options;
        this.warmUp = warmUp;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        var properties =
                ServerProperties.read(options.settingsOver(SettingsFile.read(file), BrokerSettings.SET, console));
        NodeLogging.adoptJavaLogging();
        properties.log();
        ParentWatchdog.watch(console.in());
        PeerFirewall.installIfAsked(file);

        // A signal that arrives during recovery takes effect when that is over.
        var started = new CompletableFuture<BrokerServer>();
        Signal.onAny(() -> started.thenAccept(BrokerServer::close));
        try (BrokerServer broker = BrokerServer.start(properties.settings())) {
            started.complete(broker);
            warmUp.run();
            broker.awaitStop();
        }
        return 0;
    }
}
