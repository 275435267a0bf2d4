package io.tideline.cli.cluster;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.cli.console.ByteCounts;
import io.tideline.client.BrokerHealth;
import io.tideline.client.ClusterHealth;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.console.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;

/** The output of {@code cluster health}, as text and as JSON. */
final class HealthReport {
    private static final String NOTHING = "-";

    private HealthReport() {}

    static String text(ClusterHealth health) {
        List<String> lines = new ArrayList<>(List.of(health.isHealthy() ? "Healthy." : "Unhealthy."));
        health.problems().forEach(problem -> lines.add("  " + problem));
        health.incidents().forEach(incident -> lines.add("  " + incident));
        if (!health.incidents().isEmpty()) {
            lines.add("  Once you have looked into these, run 'tideline cluster clear-incidents'.");
        }
        if (health.brokers().isEmpty()) {
            return String.join("\n", lines);
        }
        lines.add("");
        lines.add("Cluster %s has %s with %s, at feature level %d."
                .formatted(
                        health.clusterId(),
                        ProgressCounter.countOf(health.topics(), "topic"),
                        ProgressCounter.countOf(health.partitions(), "partition"),
                        health.featureLevel()));
        if (health.moving().count() > 0) {
            lines.add(
                    "Moving: %s, with %s to copy.".formatted(health.moving(), ByteCounts.format(health.bytesToMove())));
        }
        var table = new Table("BROKER", "ADDRESS", "RACK", "STATUS", "LEADS", "IN-SYNC", "SAFE-TO-STOP");
        for (BrokerHealth broker : health.brokers()) {
            table.add(
                    broker.id() + (health.controller().equals(OptionalInt.of(broker.id())) ? " (controller)" : ""),
                    broker.address().orElse(NOTHING),
                    broker.rack().orElse(NOTHING),
                    statusOf(broker) + serviceNote(broker),
                    broker.leaders(),
                    broker.inSyncReplicas() + "/" + broker.replicas(),
                    broker.status() == BrokerHealth.Status.DOWN
                            ? NOTHING
                            : broker.whyNotToStop().map(why -> "no: " + why).orElse("yes"));
        }
        return String.join("\n", lines) + "\n\n" + table;
    }

    static JsonObject json(ClusterHealth health) {
        var json = new JsonObject();
        json.addProperty("healthy", health.isHealthy());
        var problems = new JsonArray();
        health.problems().forEach(problems::add);
        var incidents = new JsonArray();
        health.incidents().forEach(incidents::add);
        problems.addAll(incidents);
        json.add("problems", problems);
        json.add("incidents", incidents);
        if (health.brokers().isEmpty()) {
            return json;
        }
        json.addProperty("clusterId", health.clusterId());
        json.addProperty("featureLevel", health.featureLevel());
        json.addProperty(
                "controller",
                health.controller().isPresent() ? health.controller().getAsInt() : null);
        json.addProperty("partitions", health.partitions());
        json.addProperty("offline", health.offline().count());
        json.addProperty("belowMinIsr", health.belowMinIsr().count());
        json.addProperty("underReplicated", health.underReplicated().count());
        json.addProperty("moving", health.moving().count());
        var brokers = new JsonArray();
        health.brokers().forEach(broker -> brokers.add(json(broker)));
        json.add("brokers", brokers);
        return json;
    }

    private static JsonObject json(BrokerHealth broker) {
        var json = new JsonObject();
        json.addProperty("id", broker.id());
        json.addProperty("address", broker.address().orElse(null));
        json.addProperty("rack", broker.rack().orElse(null));
        json.addProperty("status", statusOf(broker));
        json.addProperty("drained", broker.isDrained());
        json.addProperty("leaders", broker.leaders());
        json.addProperty("replicas", broker.replicas());
        json.addProperty("inSync", broker.inSyncReplicas());
        json.addProperty("safeToStop", broker.whyNotToStop().isEmpty());
        return json;
    }

    private static String statusOf(BrokerHealth broker) {
        return broker.status().name().toLowerCase(Locale.ROOT);
    }

    private static String serviceNote(BrokerHealth broker) {
        if (broker.isDecommissioned()) {
            return broker.replicas() > 0 ? ", decommissioning" : ", decommissioned";
        }
        return broker.isDrained() ? ", drained" : "";
    }
}
