package io.tideline.cli.bench;

import io.tideline.chaos.load.Driver;
import io.tideline.chaos.load.Load;
import io.tideline.chaos.load.LoadRun;
import io.tideline.chaos.load.Payloads;
import io.tideline.chaos.load.Throughput;
import io.tideline.chaos.load.TidelineDriver;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.connect.NewTopicOptions;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.console.StopRequest;
import io.tideline.client.Admin;
import io.tideline.client.NewTopic;
import io.tideline.testkit.cluster.ClientConnections;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Progress;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.OptionalInt;
import java.util.UUID;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** The command {@code tideline bench}. */
@Command(
        name = "bench",
        description = "Measures a cluster: writes to a topic of its own, reads back and checks every record, and"
                + " deletes the topic. -X takes producer settings.")
public final class BenchCommand implements Callable<Integer> {
    private static final int DEFAULT_PARTITIONS = 6;
    private static final int MAX_VALUE_BYTES = 32 << 20;

    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    @Mixin
    private NewTopicOptions shape = new NewTopicOptions();

    @Option(names = "--duration", paramLabel = "TIME", description = "How long to write. Default: 10s.")
    private Duration duration = Duration.ofSeconds(10);

    @Option(
            names = {"-n", "--count"},
            paramLabel = "COUNT",
            description = "Stops sooner, after this many records.")
    private int maxRecords = Integer.MAX_VALUE;

    @Option(names = "--size", paramLabel = "BYTES", description = "The size of a value. Default: 1024.")
    private int valueBytes = 1024;

    @Option(names = "--keyed", description = "Gives each record a key, which spreads them over more batches.")
    private boolean keyed;

    @Option(
            names = "--rate",
            paramLabel = "N",
            description = "Sends N records a second, on schedule, and measures end-to-end latency too."
                    + " Default: as many as the cluster takes.")
    private @Nullable Integer rate;

    public BenchCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Override
    public Integer call() throws IOException {
        Load load = load();
        Map<String, String> settings = clients.producerSettings(Map.of());
        if (!settings.getOrDefault("transactional.id", "").isBlank()) {
            throw new UsageException("bench writes no transactions. Leave out transactional.id.");
        }
        String topic = "tideline-bench-" + UUID.randomUUID().toString().substring(0, 8);
        NewTopic request = shape.applyTo(NewTopic.named(topic).withPartitions(DEFAULT_PARTITIONS));
        try (Admin admin = Admin.create(ClientConnections.connectionPartOf(settings))) {
            int partitions = admin.createTopic(request).partitions().size();
            var stopRequest = StopRequest.onSignals();
            try {
                BenchReport report = run(new TidelineDriver(settings), topic, load, partitions);
                console.println(options.isJson() ? report.toJson().toString() : report.toText());
            } catch (InterruptedException e) {
                throw new CommandFailure("Stopped before the end, so there is no result.", e);
            } finally {
                stopRequest.acknowledge();
                admin.deleteTopic(topic);
            }
        }
        return 0;
    }

    private Load load() {
        if (valueBytes < Payloads.MIN_VALUE_BYTES || valueBytes > MAX_VALUE_BYTES) {
            throw new UsageException("--size must be from %d to %d, not %d."
                    .formatted(Payloads.MIN_VALUE_BYTES, MAX_VALUE_BYTES, valueBytes));
        }
        if (duration.isZero()) {
            throw new UsageException("--duration must be more than 0.");
        }
        UsageException.requireAtLeast(1, maxRecords, "-n");
        if (rate != null) {
            UsageException.requireAtLeast(1, rate, "--rate");
        }
        return new Load(
                valueBytes, keyed, rate == null ? OptionalInt.empty() : OptionalInt.of(rate), duration, maxRecords);
    }

    private BenchReport run(Driver driver, String topic, Load load, int partitions) throws InterruptedException {
        var round = new LoadRun(load, partitions);
        try (var progress = new Progress(console);
                Driver.Writer writer = driver.openWriter(topic)) {
            writer.greet(partitions);
            progress.show(round::status);
            Throughput written;
            if (load.rate().isEmpty()) {
                written = round.write(writer);
            } else {
                try (Driver.Reader follower = driver.openReader(topic)) {
                    written = round.writeAndFollow(writer, follower);
                }
            }
            try (Driver.Reader reader = driver.openReader(topic)) {
                return new BenchReport(
                        written, round.readBack(reader), round.ackLatencies(), round.endToEndLatencies());
            }
        }
    }
}
