package io.tideline.cli.cluster;

import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.ClusterHealth;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** The command {@code tideline cluster health}. */
@Command(
        name = "health",
        description = "Says what is wrong, and which brokers are safe to stop. Exits with 1 unless all is well.")
final class HealthCommand implements Callable<Integer> {
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);
    private static final String CLEAR_SCREEN = "\033[H\033[2J";

    @Option(names = "--watch", description = "Shows every change, until it is stopped.")
    boolean watch;

    @Option(
            names = "--wait",
            paramLabel = "TIME",
            arity = "0..1",
            fallbackValue = "5m",
            description = "Gives the cluster this long to become healthy. Without a time: 5m.")
    @Nullable
    Duration wait;

    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    HealthCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (watch && wait != null) {
            throw new UsageException("--watch goes on for ever, and --wait ends. Give one of them.");
        }
        try (Admin admin = clients.admin()) {
            if (watch) {
                watch(admin);
            }
            Instant deadline = Instant.now().plus(wait == null ? Duration.ZERO : wait);
            ClusterHealth health = admin.describeHealth();
            // Incidents do not end by themselves, so they are not waited for.
            while (!health.problems().isEmpty() && Instant.now().isBefore(deadline)) {
                Thread.sleep(LOOK_EVERY.toMillis());
                health = admin.describeHealth();
            }
            console.println(report(health));
            return health.isHealthy() ? ExitCode.OK : ExitCode.SOFTWARE;
        }
    }

    private void watch(Admin admin) throws IOException, InterruptedException {
        for (String shown = ""; ; Thread.sleep(LOOK_EVERY.toMillis())) {
            String report = report(admin.describeHealth());
            if (!report.equals(shown)) {
                shown = report;
                String heading = (console.isTerminal(Console.Channel.OUT) ? CLEAR_SCREEN : "")
                        + Instant.now().truncatedTo(ChronoUnit.SECONDS);
                console.println(options.isJson() ? report : heading + " " + report + "\n");
            }
        }
    }

    private String report(ClusterHealth health) {
        return options.isJson() ? HealthReport.json(health).toString() : HealthReport.text(health);
    }
}
