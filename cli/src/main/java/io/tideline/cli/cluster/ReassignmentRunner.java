package io.tideline.cli.cluster;

import com.google.common.collect.Lists;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.cli.console.ByteCounts;
import io.tideline.client.internal.admin.ClusterAdmin;
import io.tideline.internal.ChangeRequest;
import io.tideline.internal.PartitionMove;
import io.tideline.internal.PlanMovesRequest;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Progress;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.console.Table;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.OptionalLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** The client side of a reassignment: it plans, starts and awaits it. The cluster carries on if this is stopped. */
public final class ReassignmentRunner {
    private static final int MOVES_PER_REQUEST = 1_000;
    private static final Duration LOOK_EVERY = Duration.ofMillis(250);
    private static final Duration REPORT_EVERY = Duration.ofSeconds(10);

    private final ClusterAdmin operator;
    private final Console console;
    private final boolean json;
    private final MoveOptions options;
    private final OptionalLong bytesPerSecond;

    public ReassignmentRunner(ClusterAdmin operator, Console console, boolean json, MoveOptions options) {
        this.operator = operator;
        this.console = console;
        this.json = json;
        this.options = options;
        this.bytesPerSecond = options.bytesPerSecond();
    }

    public void replicate(String topic, int replicationFactor) throws IOException, InterruptedException {
        var goal = PlanMovesRequest.Replicate.newBuilder().setTopic(topic).setReplicationFactor(replicationFactor);
        carryOut(PlanMovesRequest.newBuilder().setReplicate(goal).build());
    }

    /** @return whether the moves have ended */
    boolean carryOut(PlanMovesRequest goal) throws IOException, InterruptedException {
        List<PartitionMove> moves = operator.plan(goal);
        console.println(json ? jsonOf(moves).toString() : textOf(moves));
        if (options.dryRun) {
            return false;
        }
        for (List<PartitionMove> some : Lists.partition(moves, MOVES_PER_REQUEST)) {
            var start = ChangeRequest.StartMoves.newBuilder().addAllMoves(some);
            bytesPerSecond.ifPresent(start::setBytesPerSecond);
            operator.change(ChangeRequest.newBuilder().setStartMoves(start).build());
        }
        if (moves.isEmpty()) {
            return true;
        }
        if (options.detach) {
            console.err().println("The moves have started. 'tideline cluster health' shows them.");
            return false;
        }
        await(health -> health.cluster().getMoving().getCount() == 0);
        console.err().println("No partition is moving any more.");
        return true;
    }

    /** Waits without a time limit, but fails if no controller answers. */
    Health await(Predicate<Health> done) throws InterruptedException {
        AtomicReference<String> line = new AtomicReference<>("");
        Instant lastReport = Instant.now();
        Instant lastContact = Instant.now();
        try (Progress progress = new Progress(console)) {
            progress.show(() -> String.valueOf(line.get()));
            while (true) {
                Health health = Health.ask(operator);
                if (health.current() && done.test(health)) {
                    return health;
                }
                lastContact = health.current() ? Instant.now() : lastContact;
                if (Instant.now().isAfter(lastContact.plus(operator.patience()))) {
                    throw new CommandFailure(
                            "Lost touch with the controller. The moves go on once the cluster is back. "
                                    + String.join(" ", health.problems()));
                }
                line.set("%s moving, %s to copy"
                        .formatted(
                                ProgressCounter.countOf(
                                        health.cluster().getMoving().getCount(), "partition"),
                                ByteCounts.format(health.bytesToMove())));
                if (Instant.now().isAfter(lastReport.plus(REPORT_EVERY))) {
                    lastReport = Instant.now();
                    health.problems().forEach(console::warn);
                    if (!console.isTerminal(Console.Channel.ERR)) {
                        console.err().println(line.get());
                    }
                }
                Thread.sleep(LOOK_EVERY.toMillis());
            }
        }
    }

    private static String textOf(List<PartitionMove> moves) {
        if (moves.isEmpty()) {
            return "Nothing needs to move.";
        }
        var table = new Table("TOPIC", "PARTITION", "FROM", "TO");
        moves.forEach(move ->
                table.add(move.getTopic(), move.getPartition(), joined(move.getFromList()), joined(move.getToList())));
        return table.toString();
    }

    private static JsonObject jsonOf(List<PartitionMove> moves) {
        var all = new JsonArray();
        for (PartitionMove move : moves) {
            var one = new JsonObject();
            one.addProperty("topic", move.getTopic());
            one.addProperty("partition", move.getPartition());
            one.add("from", arrayOf(move.getFromList()));
            one.add("to", arrayOf(move.getToList()));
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
