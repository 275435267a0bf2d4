package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.tideline.cli.connect.Clients;
import io.tideline.cli.connect.PartitionOption;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.cli.console.StopRequest;
import io.tideline.client.Producer;
import io.tideline.client.ProducerRecord;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import io.tideline.testkit.cluster.ClientConnections;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Progress;
import io.tideline.testkit.console.UsageException;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** The command {@code tideline produce}. */
@Command(name = "produce", description = "Writes each line of standard input to a topic, as one record.")
public final class ProduceCommand implements Callable<Integer> {
    private static final String TRANSACTIONAL_ID = "transactional.id";
    private static final Duration PATIENCE_AFTER_SIGNAL = Duration.ofSeconds(2);

    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    @Parameters(paramLabel = "TOPIC")
    private String topic = "";

    @Option(
            names = {"-K", "--key-delimiter"},
            paramLabel = "DELIM",
            description = "What comes before the first DELIM is the key. A line without one has no key. \\t is a tab.")
    private @Nullable String delimiter;

    @Option(
            names = {"-p", "--partition"},
            paramLabel = "N",
            description = "Writes everything to this partition. Default: by key.")
    private @Nullable Integer partition;

    @Option(
            names = "--acks",
            paramLabel = "all|1|0",
            description = "Waits for every in-sync replica, the leader, or nobody. Default: all.")
    private @Nullable String acks;

    @Option(names = "--base64", description = "Decodes keys, values and headers from base64.")
    private boolean base64;

    @Option(names = "--raw", description = "Keeps a byte order mark, and the carriage returns of CRLF line ends.")
    private boolean raw;

    @Option(
            names = "--transactional-id",
            paramLabel = "ID",
            description =
                    "Commits all of the input in one transaction, or none of it. Fences any other producer with this ID.")
    private @Nullable String transactionalId;

    private boolean warnedOfPartition;

    public ProduceCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Override
    public Integer call() throws IOException, ExecutionException {
        LineParser parser = parser();
        Map<String, String> settings = clients.producerSettings(flags());
        List<TopicPartition> partitions = ClientConnections.partitionsOf(topic, settings);
        PartitionOption.select(partition, partitions);

        boolean typed = console.isTerminal(Console.Channel.IN);
        var tracker = new ProduceTracker();
        var stopRequest = StopRequest.onSignals();
        try (var progress = new Progress(console)) {
            if (typed) {
                console.err().println("Each line that you type is a record. Ctrl-D ends.");
            } else {
                progress.show(() -> "Stored " + tracker.stored());
            }
            Producer producer = Producer.create(settings);
            Runnable startReading = () -> startReading(producer, parser, partitions.size(), tracker);
            if (!settings.getOrDefault(TRANSACTIONAL_ID, "").isBlank()) {
                new TransactionalProduceTracker(producer, tracker, stopRequest).run(startReading);
                progress.finish();
                return 0;
            }
            startReading.run();
            awaitOutcomes(producer, tracker, stopRequest);
            Optional<String> problem = tracker.problem();
            if (problem.isPresent()) {
                throw new CommandFailure(problem.get());
            }
            if (stopRequest.isRaised() && !typed) {
                throw new CommandFailure("Stopped before the end of the input. " + tracker.account());
            }
            progress.finish();
        }
        return 0;
    }

    private Map<String, String> flags() {
        Map<String, String> flags = new HashMap<>();
        if (acks != null) {
            flags.put("acks", acks);
        }
        if (transactionalId != null) {
            if (transactionalId.isBlank()) {
                throw new UsageException("--transactional-id needs a name.");
            }
            flags.put(TRANSACTIONAL_ID, transactionalId);
        }
        return flags;
    }

    private LineParser parser() {
        if (delimiter == null) {
            return options.isJson() ? new JsonLineParser(topic, base64) : new TextLineParser(topic, null, base64);
        }
        if (options.isJson()) {
            throw new UsageException("-K does not go with --format json, where the key is a field.");
        }
        if (delimiter.isEmpty() || delimiter.contains("\n")) {
            throw new UsageException("-K needs a delimiter that can stand within a line, such as ':' or '\\t'.");
        }
        return new TextLineParser(topic, delimiter.replace("\\t", "\t").getBytes(UTF_8), base64);
    }

    /** Reads on another thread, so that a failure or a signal need not wait for the next line of input. */
    private void startReading(Producer producer, LineParser parser, int partitionCount, ProduceTracker tracker) {
        var reader = new Thread(() -> sendLines(producer, parser, partitionCount, tracker), "input");
        reader.setDaemon(true);
        reader.setUncaughtExceptionHandler((thread, e) -> tracker.over().completeExceptionally(e));
        reader.start();
    }

    private static void awaitOutcomes(Producer producer, ProduceTracker tracker, StopRequest stopRequest)
            throws ExecutionException {
        try {
            tracker.over().get();
            producer.flush();
        } catch (InterruptedException | TidelineException e) {
            if (!stopRequest.isRaised()) {
                throw new ExecutionException(e);
            }
        } finally {
            tracker.over().complete(null);
            stopRequest.acknowledge();
            producer.close(PATIENCE_AFTER_SIGNAL);
        }
    }

    private void sendLines(Producer producer, LineParser parser, int partitionCount, ProduceTracker tracker) {
        var lines = new LineReader(console.in(), raw);
        try {
            for (byte[] line = lines.next(); line != null && !tracker.over().isDone(); line = lines.next()) {
                ProducerRecord record = parser.parse(line);
                if (record != null) {
                    var outcome = tracker.outcomeOf(lines.lineNumber(), record);
                    producer.send(place(record, partitionCount)).whenComplete(outcome);
                }
            }
            tracker.over().complete(null);
        } catch (BadLineException e) {
            tracker.stopAt(lines.lineNumber(), String.valueOf(e.getMessage()));
        } catch (IOException e) {
            tracker.stopAt(lines.lineNumber(), "could not be read: " + CommandFailure.explain(e));
        }
    }

    /** A record that was read from a topic with more partitions than this one may name one that is not here. */
    private ProducerRecord place(ProducerRecord record, int partitionCount) {
        if (partition != null) {
            return record.withPartition(partition);
        }
        if (record.partition().orElse(0) < partitionCount) {
            return record;
        }
        if (!warnedOfPartition) {
            warnedOfPartition = true;
            console.warn("Topic '%s' has no partition %d. Records that name one it lacks are placed by key."
                    .formatted(topic, record.partition().getAsInt()));
        }
        ProducerRecord unplaced =
                ProducerRecord.of(topic, record.key(), record.value()).withHeaders(record.headers());
        return record.timestamp().isPresent()
                ? unplaced.withTimestamp(record.timestamp().getAsLong())
                : unplaced;
    }
}
