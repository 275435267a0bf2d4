package io.tideline.cli.cluster;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.cli.console.ByteCounts;
import io.tideline.internal.BrokerSurvey;
import io.tideline.internal.SurveyResponse;
import io.tideline.testkit.console.ProgressCounter;
import io.tideline.testkit.console.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The output of {@code cluster health}, as text and as JSON. */
final class HealthReport {
    private static final String NOTHING = "-";

    private HealthReport() {}

    static String text(Health health) {
        SurveyResponse cluster = health.cluster();
        List<String> lines = new ArrayList<>(List.of(health.isHealthy() ? "Healthy." : "Unhealthy."));
        health.problems().forEach(problem -> lines.add("  " + problem));
        health.incidents().forEach(incident -> lines.add("  " + incident));
        if (!health.incidents().isEmpty()) {
            lines.add("  Once you have looked into these, run 'tideline cluster clear-incidents'.");
        }
        if (cluster.getBrokersCount() == 0) {
            return String.join("\n", lines);
        }
        lines.add("");
        lines.add("Cluster %s has %s with %s, at feature level %d."
                .formatted(
                        cluster.getClusterId(),
                        ProgressCounter.countOf(cluster.getTopics(), "topic"),
                        ProgressCounter.countOf(cluster.getPartitions(), "partition"),
                        featureLevel(cluster)));
        if (cluster.getMoving().getCount() > 0) {
            lines.add("Moving: %s, with %s to copy."
                    .formatted(Health.describe(cluster.getMoving()), ByteCounts.format(health.bytesToMove())));
        }
        var table = new Table("BROKER", "ADDRESS", "RACK", "STATUS", "LEADS", "IN-SYNC", "SAFE-TO-STOP");
        for (BrokerSurvey broker : shown(cluster)) {
            table.add(
                    broker.getId() + (isController(broker, cluster) ? " (controller)" : ""),
                    broker.getAddress().isEmpty() ? NOTHING : broker.getAddress(),
                    broker.getRack().isEmpty() ? NOTHING : broker.getRack(),
                    statusOf(broker) + serviceNote(broker),
                    broker.getLeaders(),
                    broker.getInSync() + "/" + broker.getReplicas(),
                    broker.getStatus() == BrokerSurvey.Status.DOWN
                            ? NOTHING
                            : health.whyNotToStop(broker)
                                    .map(why -> "no: " + why)
                                    .orElse("yes"));
        }
        return String.join("\n", lines) + "\n\n" + table;
    }

    static JsonObject json(Health health) {
        SurveyResponse cluster = health.cluster();
        var json = new JsonObject();
        json.addProperty("healthy", health.isHealthy());
        var problems = new JsonArray();
        health.problems().forEach(problems::add);
        var incidents = new JsonArray();
        health.incidents().forEach(incidents::add);
        problems.addAll(incidents);
        json.add("problems", problems);
        json.add("incidents", incidents);
        if (cluster.getBrokersCount() == 0) {
            return json;
        }
        json.addProperty("clusterId", cluster.getClusterId());
        json.addProperty("featureLevel", featureLevel(cluster));
        json.addProperty("controller", cluster.hasControllerId() ? cluster.getControllerId() : null);
        json.addProperty("partitions", cluster.getPartitions());
        json.addProperty("offline", cluster.getOffline().getCount());
        json.addProperty("belowMinIsr", cluster.getBelowMinIsr().getCount());
        json.addProperty("underReplicated", cluster.getUnderReplicated().getCount());
        json.addProperty("moving", cluster.getMoving().getCount());
        var brokers = new JsonArray();
        shown(cluster).forEach(broker -> brokers.add(json(broker, health)));
        json.add("brokers", brokers);
        return json;
    }

    private static JsonObject json(BrokerSurvey broker, Health health) {
        var json = new JsonObject();
        json.addProperty("id", broker.getId());
        json.addProperty("address", broker.getAddress().isEmpty() ? null : broker.getAddress());
        json.addProperty("rack", broker.getRack().isEmpty() ? null : broker.getRack());
        json.addProperty("status", statusOf(broker));
        json.addProperty("drained", !serviceNote(broker).isEmpty());
        json.addProperty("leaders", broker.getLeaders());
        json.addProperty("replicas", broker.getReplicas());
        json.addProperty("inSync", broker.getInSync());
        json.addProperty("safeToStop", health.whyNotToStop(broker).isEmpty());
        return json;
    }

    /** A broker that knows only feature level 1 does not report a level. */
    private static int featureLevel(SurveyResponse cluster) {
        return Math.max(1, cluster.getFeatureLevel());
    }

    private static List<BrokerSurvey> shown(SurveyResponse cluster) {
        return cluster.getBrokersList().stream()
                .filter(broker -> !Health.isGoneForGood(broker))
                .toList();
    }

    private static boolean isController(BrokerSurvey broker, SurveyResponse cluster) {
        return cluster.hasControllerId() && cluster.getControllerId() == broker.getId();
    }

    private static String statusOf(BrokerSurvey broker) {
        return broker.getStatus().name().toLowerCase(Locale.ROOT);
    }

    private static String serviceNote(BrokerSurvey broker) {
        return switch (broker.getService()) {
            case DRAINED -> ", drained";
            case RETIRED -> broker.getReplicas() > 0 ? ", decommissioning" : ", decommissioned";
            default -> "";
        };
    }
}
