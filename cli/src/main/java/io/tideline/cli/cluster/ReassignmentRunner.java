package io.tideline.cli.cluster;

import com.google.common.base.Stopwatch;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.cli.console.ByteCounts;
import io.tideline.client.Admin;
import io.tideline.client.ReplicaMove;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Progress;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.console.Table;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.Collectors;

/** The client side of a reassignment: it shows, starts and awaits it. The cluster carries on if this is stopped. */
public final class ReassignmentRunner {
    private static final Duration REPORT_EVERY = Duration.ofSeconds(10);

    private final Admin admin;
    private final Console console;
    private final boolean json;
    private final MoveOptions options;
    private final OptionalLong bytesPerSecond;

    public ReassignmentRunner(Admin admin, Console console, boolean json, MoveOptions options) {
        this.admin = admin;
        this.console = console;
        this.json = json;
        this.options = options;
        this.bytesPerSecond = options.bytesPerSecond();
    }

    /** @return whether the moves have ended */
    public boolean carryOut(List<ReplicaMove> moves) throws IOException {
        console.println(json ? jsonOf(moves).toString() : textOf(moves));
        if (options.dryRun) {
            return false;
        }
        admin.startMoves(moves, bytesPerSecond);
        if (moves.isEmpty()) {
            return true;
        }
        if (options.detach) {
            console.err().println("The moves have started. 'tideline cluster health' shows them.");
            return false;
        }
        awaitMoves();
        console.err().println("No partition is moving any more.");
        return true;
    }

    private void awaitMoves() {
        AtomicReference<String> line = new AtomicReference<>("");
        Stopwatch sinceReport = Stopwatch.createStarted();
        try (Progress progress = new Progress(console)) {
            progress.show(() -> String.valueOf(line.get()));
            admin.awaitMoves(health -> {
                line.set("%s moving, %s to copy"
                        .formatted(
                                ProgressCounter.countOf(health.moving().count(), "partition"),
                                ByteCounts.format(health.bytesToMove())));
                if (sinceReport.elapsed().compareTo(REPORT_EVERY) > 0) {
                    sinceReport.reset().start();
                    health.problems().forEach(console::warn);
                    if (!console.isTerminal(Console.Channel.ERR)) {
                        console.err().println(line.get());
                    }
                }
            });
        }
    }

    private static String textOf(List<ReplicaMove> moves) {
        if (moves.isEmpty()) {
            return "Nothing needs to move.";
        }
        var table = new Table("TOPIC", "PARTITION", "FROM", "TO");
        moves.forEach(move -> table.add(
                move.partition().topic(), move.partition().partition(), joined(move.from()), joined(move.to())));
        return table.toString();
    }

    private static JsonObject jsonOf(List<ReplicaMove> moves) {
        var all = new JsonArray();
        for (ReplicaMove move : moves) {
            var one = new JsonObject();
            one.addProperty("topic", move.partition().topic());
            one.addProperty("partition", move.partition().partition());
            one.add("from", arrayOf(move.from()));
            one.add("to", arrayOf(move.to()));
            all.add(one);
        }
        var json = new JsonObject();
        json.add("moves", all);
        return json;
    }

    private static JsonArray arrayOf(List<Integer> brokers) {
        var array = new JsonArray();
        brokers.forEach(array::add);
        return array;
    }

    private static String joined(List<Integer> brokers) {
        return brokers.stream().map(String::valueOf).collect(Collectors.joining(","));
    }
}
