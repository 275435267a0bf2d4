package io.tideline.cli.bench;

import com.google.gson.JsonObject;
import io.tideline.chaos.load.Latencies;
import io.tideline.chaos.load.Throughput;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.console.Table;
import java.util.Locale;

/** The output of {@code bench}. */
record BenchReport(Throughput written, Throughput read, Latencies acks, Latencies endToEnd) {
    String toText() {
        var throughput = new Table("", "MB/s", "RECORDS/s", "SECONDS");
        addRow(throughput, "produce", written);
        addRow(throughput, "consume", read);
        var latency = new Table("LATENCY (ms)", "p50", "p99", "p99.9", "MAX");
        addRow(latency, "ack", acks);
        if (!endToEnd.isEmpty()) {
            addRow(latency, "end to end", endToEnd);
        }
        return throughput + "\n\n" + latency + "\n\nRead back " + ProgressCounter.countOf(read.records(), "record")
                + ": each intact, once, and in order.";
    }

    JsonObject toJson() {
        var json = new JsonObject();
        json.add("produce", toJson(written));
        json.add("consume", toJson(read));
        json.add("ackLatencyMs", toJson(acks));
        json.add("endToEndLatencyMs", endToEnd.isEmpty() ? null : toJson(endToEnd));
        return json;
    }

    private static JsonObject toJson(Throughput throughput) {
        var json = new JsonObject();
        json.addProperty("records", throughput.records());
        json.addProperty("bytes", throughput.bytes());
        json.addProperty("seconds", throughput.seconds());
        return json;
    }

    private static JsonObject toJson(Latencies latencies) {
        var json = new JsonObject();
        json.addProperty("p50", latencies.millisAt(50));
        json.addProperty("p99", latencies.millisAt(99));
        json.addProperty("p999", latencies.millisAt(99.9));
        json.addProperty("max", latencies.millisAt(100));
        return json;
    }

    private static void addRow(Table table, String name, Throughput throughput) {
        table.add(
                name,
                format("%.1f", throughput.megabytesPerSecond()),
                format("%,.0f", throughput.recordsPerSecond()),
                format("%.1f", throughput.seconds()));
    }

    private static void addRow(Table table, String name, Latencies latencies) {
        table.add(
                name,
                format("%.2f", latencies.millisAt(50)),
                format("%.2f", latencies.millisAt(99)),
                format("%.2f", latencies.millisAt(99.9)),
                format("%.2f", latencies.millisAt(100)));
    }

    private static String format(String pattern, double value) {
        return String.format(Locale.ROOT, pattern, value);
    }
}
