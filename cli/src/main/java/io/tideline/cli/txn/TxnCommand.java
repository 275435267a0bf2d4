package io.tideline.cli.txn;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import io.tideline.cli.connect.Clients;
import io.tideline.cli.console.GlobalOptions;
import io.tideline.client.Admin;
import io.tideline.client.TopicPartition;
import io.tideline.client.TransactionDescription;
import io.tideline.client.TransactionDescription.State;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.Table;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.Locale;
import java.util.Optional;
import picocli.CommandLine.Command;
import picocli.CommandLine.Parameters;

/** The command {@code tideline txn}. */
@Command(name = "txn", description = "Shows transactions, and aborts one that holds up its readers.")
public final class TxnCommand {
    private final Console console;
    private final GlobalOptions options;
    private final Clients clients;

    public TxnCommand(Console console, GlobalOptions options, Clients clients) {
        this.console = console;
        this.options = options;
        this.clients = clients;
    }

    @Command(name = "list", description = "Lists the transactional ids, each with its latest transaction.")
    void list() throws IOException {
        try (Admin admin = clients.admin()) {
            var json = new JsonArray();
            var table = new Table("ID", "STATE", "OPEN-SECONDS", "TIMEOUT-SECONDS", "PRODUCER", "EPOCH");
            for (TransactionDescription each : admin.listTransactions()) {
                json.add(jsonOf(each));
                table.add(
                        each.transactionalId(),
                        stateOf(each),
                        ageOf(each).map(TxnCommand::seconds).orElse("-"),
                        seconds(each.timeout()),
                        each.producerId(),
                        each.producerEpoch());
            }
            print(json, table.toString());
        }
    }

    @Command(name = "describe", description = "Shows an id's latest transaction, and the partitions that it holds up.")
    void describe(@Parameters(paramLabel = "ID") String id) throws IOException {
        try (Admin admin = clients.admin()) {
            TransactionDescription transaction = admin.describeTransaction(id);
            var partitions = new JsonArray();
            var table = new Table("TOPIC", "PARTITION");
            for (TopicPartition each : transaction.partitions()) {
                var partition = new JsonObject();
                partition.addProperty("topic", each.topic());
                partition.addProperty("partition", each.partition());
                partitions.add(partition);
                table.add(each.topic(), each.partition());
            }
            JsonObject json = jsonOf(transaction);
            json.add("partitions", partitions);
            String head = "Transactional id %s: %s%s, timeout %s s, producer %d, epoch %d"
                    .formatted(
                            id,
                            stateOf(transaction),
                            ageOf(transaction)
                                    .map(age -> ", begun " + seconds(age) + " s ago")
                                    .orElse(""),
                            seconds(transaction.timeout()),
                            transaction.producerId(),
                            transaction.producerEpoch());
            print(json, partitions.isEmpty() ? head : head + "\n\n" + table);
        }
    }

    @Command(name = "abort", description = "Aborts an id's open transaction, as its timeout would.")
    void abort(@Parameters(paramLabel = "ID") String id) throws IOException {
        try (Admin admin = clients.admin()) {
            boolean aborted = admin.abortTransaction(id);
            var json = new JsonObject();
            json.addProperty("id", id);
            json.addProperty("aborted", aborted);
            print(json, aborted ? "Aborted the transaction of " + id + "." : id + " has no open transaction.");
        }
    }

    /** Scripts rely on the field names. */
    private static JsonObject jsonOf(TransactionDescription transaction) {
        var json = new JsonObject();
        json.addProperty("id", transaction.transactionalId());
        json.addProperty("state", stateOf(transaction));
        json.addProperty(
                "startedMs", transaction.started().map(Instant::toEpochMilli).orElse(null));
        json.addProperty("timeoutMs", transaction.timeout().toMillis());
        json.addProperty("producerId", transaction.producerId());
        json.addProperty("producerEpoch", transaction.producerEpoch());
        return json;
    }

    /** The transaction's age, which is present only while it holds up readers. */
    private static Optional<Duration> ageOf(TransactionDescription transaction) {
        boolean over = transaction.state() == State.COMMITTED || transaction.state() == State.ABORTED;
        return over ? Optional.empty() : transaction.started().map(start -> Duration.between(start, Instant.now()));
    }

    private static String stateOf(TransactionDescription transaction) {
        return transaction.state().name().toLowerCase(Locale.ROOT);
    }

    private static String seconds(Duration length) {
        return String.format(Locale.ROOT, "%.1f", Math.max(0, length.toMillis()) / 1e3);
    }

    private void print(JsonElement json, String text) throws IOException {
        console.println(options.isJson() ? json.toString() : text);
    }
}
