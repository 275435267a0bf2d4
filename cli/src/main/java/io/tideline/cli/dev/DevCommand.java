package io.tideline.cli.dev;

import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.console.StopRequest;
import io.tideline.cli.dev.ControlSocket.Action;
import io.tideline.cli.node.PeerFirewall;
import io.tideline.testkit.cluster.ClusterAddresses;
import io.tideline.testkit.cluster.ClusterPlan;
import io.tideline.testkit.cluster.DevDirectory;
import io.tideline.testkit.cluster.DevSecurity;
import io.tideline.testkit.cluster.Ports;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.OutputClosedException;
import io.tideline.testkit.console.UsageException;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.local.LocalClusterBuilder;
import io.tideline.testkit.process.DirectoryLock;
import io.tideline.testkit.process.JavaCommand;
import java.io.IOException;
import java.nio.channels.ClosedByInterruptException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import picocli.CommandLine.ScopeType;

/** The command {@code tideline dev}. */
@Command(name = "dev", description = "Runs ZooKeeper and a cluster of brokers on this machine, until Ctrl-C.")
public final class DevCommand implements Callable<Integer> {
    private static final int DEFAULT_PORT = 9092;

    /** The default of the option {@code -b}. */
    public static final String FIRST_BROKER =
            new Ports(DEFAULT_PORT, 1, 0).grpc(1).toString();

    private final Console console;
    private final GlobalOptions options;

    @Option(names = "--brokers", paramLabel = "N", description = "How many brokers. Default: 3.")
    private int brokers = 3;

    @Option(
            names = "--dir",
            paramLabel = "DIR",
            scope = ScopeType.INHERIT,
            description = "Where the cluster keeps its data and logs. Default: " + DevDirectory.DEFAULT_PATH + ".")
    private Path dir = Path.of(DevDirectory.DEFAULT_PATH);

    @Option(
            names = "--port",
            paramLabel = "PORT",
            description = "The first Kafka port. gRPC ports start 100 above it, HTTP ports 200 above."
                    + " 0 takes free ones. Default: " + DEFAULT_PORT + ".")
    private int port = DEFAULT_PORT;

    @Option(
            names = "--secure",
            description = "Switches on TLS, passwords and ACLs, and writes an administrator's DIR/client.properties.")
    private boolean secure;

    public DevCommand(Console console, GlobalOptions options) {
        this.console = console;
        this.options = options;
    }

    @Override
    public Integer call() throws IOException, InterruptedException {
        checkArguments();
        Map<String, String> given = options.localBrokerSettings(console, "dev");
        var directory = new DevDirectory(dir);
        DirectoryLock lock = DirectoryLock.tryAcquire(directory.root())
                .orElseThrow(() -> new CommandFailure(
                        "Another 'tideline dev' is running in %s. Stop it, or choose another directory with --dir."
                                .formatted(directory.root())));
        try (lock) {
            Files.deleteIfExists(directory.addresses());
            Ports ports = port == 0 ? Ports.anyFree(brokers) : Ports.from(port, brokers);
            LocalClusterBuilder builder = LocalCluster.builder(dir)
                    .ports(ports)
                    .settings(given)
                    .java(JavaCommand.from(console.environment()).with(List.of("-D" + PeerFirewall.PROPERTY + "=true")))
                    .notices(console::warn);
            securityOf(directory).ifPresent(builder::secure);
            run(builder.build());
        }
        return 0;
    }

    @Command(
            name = "kill",
            description = "Kills a broker with SIGKILL. It stays down until 'dev restart' or 'dev heal'.")
    void kill(@Parameters(paramLabel = "N", description = "The broker's id.") int broker) throws IOException {
        request(Action.KILL, broker);
        console.err().println("Killed broker " + broker + ".");
    }

    @Command(name = "restart", description = "Starts a broker again, stopping it first if it is running.")
    void restart(@Parameters(paramLabel = "N", description = "The broker's id.") int broker) throws IOException {
        request(Action.RESTART, broker);
        console.err().println("Broker " + broker + " is back.");
    }

    @Command(
            name = "pause",
            description = "Freezes a broker with SIGSTOP. Its connections stay open, and nothing answers.")
    void pause(@Parameters(paramLabel = "N", description = "The broker's id.") int broker) throws IOException {
        request(Action.PAUSE, broker);
        console.err().println("Paused broker %1$d. 'tideline dev resume %1$d' lets it go on.".formatted(broker));
    }

    @Command(name = "resume", description = "Lets a paused broker go on.")
    void resume(@Parameters(paramLabel = "N", description = "The broker's id.") int broker) throws IOException {
        request(Action.RESUME, broker);
        console.err().println("Resumed broker " + broker + ".");
    }

    @Command(name = "isolate", description = "Cuts a broker off from the other brokers. Clients still reach it.")
    void isolate(@Parameters(paramLabel = "N", description = "The broker's id.") int broker) throws IOException {
        request(Action.ISOLATE, broker);
        console.err()
                .println("Broker " + broker + " is cut off from the other brokers. 'tideline dev heal' ends that.");
    }

    @Command(name = "heal", description = "Ends every pause and isolation, and starts the brokers that are down.")
    void heal() throws IOException {
        request(Action.HEAL, 0);
        console.err().println("Every broker is running and connected. 'tideline cluster health' shows them catch up.");
    }

    private void checkArguments() {
        if (brokers < 1 || brokers > Ports.MAX_BROKERS) {
            throw new UsageException("--brokers must be from 1 to %d, not %d.".formatted(Ports.MAX_BROKERS, brokers));
        }
        if (port < 0 || port > Ports.highestFirstPort(brokers)) {
            throw new UsageException(
                    "--port must be from 0 to %d, not %d.".formatted(Ports.highestFirstPort(brokers), port));
        }
    }

    private Optional<DevSecurity> securityOf(DevDirectory directory) throws IOException, InterruptedException {
        if (!secure && Files.exists(directory.security())) {
            throw new CommandFailure(directory.root()
                    + " holds a secure cluster. Add --secure, or choose another directory with --dir.");
        }
        return secure ? Optional.of(DevSecurity.prepare(directory)) : Optional.empty();
    }

    private void run(LocalCluster cluster) throws IOException {
        DevDirectory directory = cluster.plan().directory();
        if (Files.exists(directory.broker(brokers + 1).data())) {
            console.warn("%s has held more than %d brokers. Partitions that need the others will be unavailable."
                    .formatted(directory.root(), brokers));
        }
        console.err().printf("Starting ZooKeeper and %d broker%s...%n", brokers, brokers == 1 ? "" : "s");
        var stopRequest = StopRequest.onSignals();
        var faults = new DevFaults(cluster);
        try (cluster) {
            try (var control = ControlSocket.open(directory.control())) {
                faults.reconnectAll();
                cluster.startAll();
                announce(cluster.plan());
                control.serve(faults, console::warn);
            } catch (InterruptedException | ClosedByInterruptException stopRequested) {
                console.err().println("Interrupted.");
            } finally {
                stopRequest.acknowledge();
                // An orderly stop needs the brokers to reach each other.
                faults.reconnectAll();
                Files.deleteIfExists(directory.addresses());
                console.err().println("Stopping the cluster. Its data stays in " + directory.root() + ".");
            }
        }
    }

    private void announce(ClusterPlan plan) throws IOException {
        var addresses = ClusterAddresses.of(plan.ports());
        addresses.write(plan.directory().addresses());
        try {
            console.println(options.isJson() ? addresses.toJson() : welcome(plan.directory(), addresses));
        } catch (OutputClosedException e) {
            console.warn("The cluster is up. Its addresses are in "
                    + plan.directory().addresses() + ".");
        }
    }

    private String welcome(DevDirectory directory, ClusterAddresses addresses) {
        boolean usualDirectory = directory.equals(DevDirectory.byDefault());
        String tideline = System.getProperty("tideline.command", "tideline");
        String where =
                secure ? " --config " + directory.clientSettings() : usualDirectory ? "" : " -b " + addresses.grpc();
        String which = usualDirectory ? "" : " --dir " + directory.root();
        return String.join(
                "\n",
                "Tideline is ready.",
                "",
                "  gRPC       " + addresses.grpc(),
                "  Kafka      " + addresses.kafka(),
                "  HTTP       " + addresses.http() + (secure ? " (https)" : ""),
                "  ZooKeeper  " + addresses.zookeeper(),
                "  Files      " + directory.root(),
                "",
                "Try this in another terminal, from the same directory:",
                "",
                "  " + tideline + " topic create greetings" + where,
                "  echo hello | " + tideline + " produce greetings" + where,
                "  " + tideline + " consume greetings --exit" + where,
                "  " + tideline + " dev kill 1" + which,
                "  " + tideline + " topic describe greetings" + where,
                "  " + tideline + " dev restart 1" + which,
                "",
                "Ctrl-C stops the cluster.");
    }

    private void request(Action action, int broker) throws IOException {
        var directory = new DevDirectory(dir);
        if (!isRunningIn(directory)) {
            throw new CommandFailure("No 'tideline dev' is running in %s. Start one, or name its directory with --dir."
                    .formatted(directory.root()));
        }
        ControlSocket.request(directory.control(), action, broker);
    }

    /** A dev that was killed leaves its control file behind, and the port in it may be someone else's by now. */
    private static boolean isRunningIn(DevDirectory directory) throws IOException {
        if (!Files.exists(directory.control())) {
            return false;
        }
        Optional<DirectoryLock> lock = DirectoryLock.tryAcquire(directory.root());
        if (lock.isPresent()) {
            lock.get().close();
        }
        return lock.isEmpty();
    }
}
