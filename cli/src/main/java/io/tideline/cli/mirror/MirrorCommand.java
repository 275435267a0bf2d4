package io.tideline.cli.mirror;

import com.google.common.collect.Iterables;
import com.google.gson.JsonElement;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.ByteCounts;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.MirrorDescription;
import io.tideline.client.MirrorPlan;
import io.tideline.client.MirrorPromotion;
import io.tideline.client.Mirrors;
import io.tideline.client.NewMirror;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code tideline mirror}. */
@Command(name = "mirror", description = "Copies topics and groups from a live Kafka cluster, with every offset kept.")
public final class MirrorCommand {
    private static final Duration LOOK_EVERY = Duration.ofMillis(500);
    private static final String CLEAR_SCREEN = "\033[H\033[2J";

    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    public MirrorCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Command(
            name = "plan",
            description =
                    "Shows what a mirror would copy, and changes nothing. Exits with 1 if it could not be created.")
    int plan(@Mixin SourceOptions source) throws IOException {
        NewMirror mirror = source.toMirror();
        try (Admin admin = clients.admin()) {
            MirrorPlan plan = admin.mirrors().plan(mirror);
            print(MirrorJson.of(plan), MirrorText.of(plan));
            return exitCode(plan.obstacles().isEmpty());
        }
    }

    @Command(name = "create", description = "Starts to copy the matching topics, also those that are made later.")
    void create(
            @Parameters(paramLabel = "NAME") String name,
            @Mixin SourceOptions source,
            @Option(
                            names = "--throttle",
                            paramLabel = "RATE|off",
                            defaultValue = "off",
                            description = "How much each broker copies in a second, such as 50MB. Default: off.")
                    String throttle)
            throws IOException {
        OptionalLong rate = ByteCounts.parseThrottle(throttle);
        NewMirror mirror = source.toMirror();
        try (Admin admin = clients.admin()) {
            List<String> warnings =
                    admin.mirrors().create(name, rate.isPresent() ? mirror.withThrottle(rate.getAsLong()) : mirror);
            print(
                    MirrorJson.created(name, warnings),
                    "Created mirror %s. 'tideline mirror status %s' shows its progress.".formatted(name, name)
                            + MirrorText.section("Does not carry over:", warnings));
        }
    }

    @Command(name = "list", description = "Lists the mirrors.")
    void list() throws IOException {
        try (Admin admin = clients.admin()) {
            List<MirrorDescription> mirrors = admin.mirrors().list();
            print(MirrorJson.listOf(mirrors), MirrorText.listOf(mirrors));
        }
    }

    @Command(
            name = "status",
            description =
                    "Shows the lag, and the groups that are active at the source. Exits with 1 if something is wrong.")
    int status(
            @Parameters(paramLabel = "NAME") String name,
            @Option(names = "--watch", description = "Shows every change, until it is stopped.") boolean watch,
            @Option(
                            names = "--wait",
                            paramLabel = "TIME",
                            arity = "0..1",
                            fallbackValue = "1h",
                            description = "Gives the copy this long to catch up, or exits with 1. Without a time: 1h.")
                    @Nullable
                    Duration wait)
            throws IOException, InterruptedException {
        if (watch && wait != null) {
            throw new UsageException("--watch goes on for ever, and --wait ends. Give one of them.");
        }
        try (Admin admin = clients.admin()) {
            if (watch) {
                watch(admin.mirrors(), name);
            }
            if (wait != null) {
                return awaitCatchUp(admin.mirrors(), name, wait);
            }
            MirrorDescription mirror = admin.mirrors().describe(name);
            print(MirrorJson.of(mirror), MirrorText.of(mirror));
            return exitCode(mirror.problems().isEmpty());
        }
    }

    private void watch(Mirrors mirrors, String name) throws IOException, InterruptedException {
        for (String shown = ""; ; Thread.sleep(LOOK_EVERY.toMillis())) {
            MirrorDescription mirror = mirrors.describe(name);
            String report = options.isJson() ? MirrorJson.text(MirrorJson.of(mirror)) : MirrorText.of(mirror);
            if (!report.equals(shown)) {
                shown = report;
                String heading = (console.isTerminal(Console.Channel.OUT) ? CLEAR_SCREEN : "")
                        + Instant.now().truncatedTo(ChronoUnit.SECONDS);
                console.println(options.isJson() ? report : heading + " " + report + "\n");
            }
        }
    }

    private int awaitCatchUp(Mirrors mirrors, String name, Duration patience) throws IOException, InterruptedException {
        Instant deadline = Instant.now().plus(patience);
        var goal = new CatchUpGoal();
        MirrorDescription mirror = mirrors.describe(name);
        try (var progress = new ProgressLine(console)) {
            while (!goal.isSettledBy(mirror) && Instant.now().isBefore(deadline)) {
                progress.set(MirrorText.progressOf(mirror) + ". " + Iterables.getFirst(mirror.problems(), ""));
                Thread.sleep(LOOK_EVERY.toMillis());
                mirror = mirrors.describe(name);
            }
        }
        print(MirrorJson.of(mirror), MirrorText.of(mirror));
        if (!goal.isSettledBy(mirror)) {
            console.warn("The copy has not caught up in the time that --wait allows.");
        }
        return exitCode(goal.isSettledBy(mirror) && mirror.problems().isEmpty());
    }

    @Command(
            name = "verify",
            description = "Compares the copy with the source, record by record. Exits with 1 if they differ.")
    int verify(@Parameters(paramLabel = "NAME") String name) throws IOException {
        try (Admin admin = clients.admin()) {
            Verification verification = Verification.run(admin.mirrors(), name, console);
            print(MirrorJson.of(verification), MirrorText.of(verification));
            return exitCode(verification.isIdentical());
        }
    }

    @Command(
            name = "promote",
            description =
                    "Copies the last records and offsets from a source that is quiet, and makes the topics writable.")
    int promote(
            @Parameters(paramLabel = "NAME") String name,
            @Option(
                            names = "--topics",
                            paramLabel = "REGEX",
                            defaultValue = "",
                            description = "Promotes only the topics whose whole name matches.")
                    String topics,
            @Option(
                            names = "--force",
                            description =
                                    "For a source that is gone. Aborts open transactions, and may leave records behind.")
                    boolean force,
            @Option(
                            names = "--timeout",
                            paramLabel = "TIME",
                            defaultValue = "2m",
                            description = "How long to wait for the copy, and for open transactions. Default: 2m.")
                    Duration timeout)
            throws IOException, InterruptedException {
        SourceOptions.checkedTopics(topics);
        Instant deadline = Instant.now().plus(timeout);
        MirrorPromotion promotion;
        try (Admin admin = clients.admin();
                var progress = new ProgressLine(console)) {
            Mirrors mirrors = admin.mirrors();
            while (true) {
                promotion = force ? mirrors.forcePromote(name, topics) : mirrors.promote(name, topics);
                List<String> obstacles = promotion.obstacles();
                if (obstacles.isEmpty()
                        || !promotion.isWorthWaiting()
                        || Instant.now().isAfter(deadline)) {
                    break;
                }
                progress.set("Waiting. " + obstacles.get(0));
                Thread.sleep(LOOK_EVERY.toMillis());
            }
        }
        print(MirrorJson.of(promotion), MirrorText.of(promotion));
        return exitCode(promotion.obstacles().isEmpty());
    }

    @Command(name = "delete", description = "Forgets a mirror and its credentials. No topic is deleted.")
    void delete(@Parameters(paramLabel = "NAME") String name) throws IOException {
        try (Admin admin = clients.admin()) {
            List<String> readOnly = admin.mirrors().delete(name);
            print(MirrorJson.deleted(name, readOnly), MirrorText.deleted(name, readOnly));
        }
    }

    private static int exitCode(boolean success) {
        return success ? ExitCode.OK : ExitCode.SOFTWARE;
    }

    private void print(JsonElement json, String text) throws IOException {
        console.println(options.isJson() ? MirrorJson.text(json) : text);
    }
}
