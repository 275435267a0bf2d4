package io.tideline.cli;

import io.tideline.cli.bench.BenchCommand;
import io.tideline.cli.chaos.ChaosCommand;
import io.tideline.cli.cluster.ClusterCommand;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.dev.DevCommand;
import io.tideline.cli.group.GroupCommand;
import io.tideline.cli.mirror.MirrorCommand;
import io.tideline.cli.node.DnsCache;
import io.tideline.cli.node.ServerCommand;
import io.tideline.cli.node.ZooKeeperCommand;
import io.tideline.cli.records.ConsumeCommand;
import io.tideline.cli.records.LogCommand;
import io.tideline.cli.records.ProduceCommand;
import io.tideline.cli.security.AclCommand;
import io.tideline.cli.security.UserCommand;
import io.tideline.cli.topic.TopicCommand;
import io.tideline.cli.txn.TxnCommand;
import io.tideline.testkit.console.Commands;
import io.tideline.testkit.console.Console;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.function.Supplier;
import java.util.logging.LogManager;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.ScopeType;

/** The root of the {@code tideline} command, and its entry point. */
@Command(name = "tideline", description = "A replicated log with Apache Kafka's model and files.")
public final class Tideline {
    @Mixin
    final GlobalOptions options = new GlobalOptions();

    @Option(
            names = {"-h", "--help"},
            usageHelp = true,
            scope = ScopeType.INHERIT,
            order = 103,
            description = "Shows this help.")
    boolean help;

    @Option(names = "--version", versionHelp = true, order = 104, description = "Shows the version.")
    boolean version;

    private Tideline() {}

    public static void main(String[] args) {
        DnsCache.shorten();
        CommandLine commandLine = commandLine(Console.ofThisProcess(), args);
        commandLine.setExecutionStrategy(parsed -> {
            if (!runsNode(parsed)) {
                silenceLibraries();
            }
            return new CommandLine.RunLast().execute(parsed);
        });
        System.exit(commandLine.execute(args));
    }

    /** Reflecting over every command takes longer than most of them run, so a line that begins with one gets only that. */
    static CommandLine commandLine(Console console, String... arguments) {
        var root = new Tideline();
        var commandLine = new CommandLine(root);
        Map<String, Supplier<Object>> nouns = nouns(console, root.options);
        if (arguments.length > 0 && nouns.containsKey(arguments[0])) {
            nouns.keySet().retainAll(Set.of(arguments[0]));
        } else {
            nouns.put("completion", () -> new CompletionCommand(console));
        }
        nouns.forEach((name, command) -> commandLine.addSubcommand(name, command.get()));
        String release = Tideline.class.getPackage().getImplementationVersion();
        commandLine.getCommandSpec().version("tideline " + Objects.requireNonNullElse(release, "(unpackaged)"));
        return Commands.configure(commandLine, console);
    }

    private static Map<String, Supplier<Object>> nouns(Console console, GlobalOptions options) {
        var clients = new Clients(console, options);
        Map<String, Supplier<Object>> nouns = new LinkedHashMap<>();
        nouns.put("dev", () -> new DevCommand(console, options));
        nouns.put("server", () -> new ServerCommand(console, options, WarmUp::afterBrokerStart));
        nouns.put("zookeeper", () -> new ZooKeeperCommand(console, options));
        nouns.put("topic", () -> new TopicCommand(console, options, clients));
        nouns.put("produce", () -> new ProduceCommand(console, options, clients));
        nouns.put("consume", () -> new ConsumeCommand(console, options, clients));
        nouns.put("group", () -> new GroupCommand(console, options, clients));
        nouns.put("txn", () -> new TxnCommand(console, options, clients));
        nouns.put("cluster", () -> ClusterCommand.create(console, options, clients));
        nouns.put("mirror", () -> new MirrorCommand(console, options, clients));
        nouns.put("user", () -> new UserCommand(console, options, clients));
        nouns.put("acl", () -> new AclCommand(console, options, clients));
        nouns.put("log", () -> new LogCommand(console, options));
        nouns.put("chaos", () -> new ChaosCommand(console, options));
        nouns.put("bench", () -> new BenchCommand(console, options, clients));
        return nouns;
    }

    private static boolean runsNode(CommandLine.ParseResult parsed) {
        Object command =
                parsed.hasSubcommand() ? parsed.subcommand().commandSpec().userObject() : null;
        return command instanceof ServerCommand || command instanceof ZooKeeperCommand;
    }

    /** Other commands say what matters in their own words, and start sooner without a logging framework. */
    private static void silenceLibraries() {
        if (System.getProperty("tideline.log.level") == null) {
            System.setProperty("slf4j.provider", "org.slf4j.helpers.NOP_FallbackServiceProvider");
            System.setProperty("slf4j.internal.verbosity", "ERROR");
            LogManager.getLogManager().reset();
        }
    }
}
