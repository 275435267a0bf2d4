package io.tideline.chaos.report;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.chaos.program.ProgramOutcome;
import io.tideline.chaos.review.ClientReview;
import io.tideline.chaos.review.GroupReview;

/** The fields of a run's JSON that tell of the user's program and clients. */
final class ClientJson {
    private static final Gson GSON = new Gson();

    private ClientJson() {}

    static void addTo(JsonObject json, ChaosFindings findings) {
        findings.program().ifPresent(program -> json.add("program", of(program)));
        ClientReview clients = findings.clients();
        var topics = new JsonArray();
        clients.topics().forEach(topic -> topics.add(of(topic)));
        json.add("topics", topics);
        var groups = new JsonArray();
        clients.groups().forEach(group -> groups.add(of(group)));
        json.add("groups", groups);
        json.add("warnings", GSON.toJsonTree(clients.warnings()));
    }

    private static JsonObject of(ProgramOutcome program) {
        var json = new JsonObject();
        json.add("command", GSON.toJsonTree(program.command()));
        json.addProperty("passed", program.passed());
        json.addProperty("exitCode", program.exitCode());
        json.addProperty("ending", program.ending());
        json.addProperty("log", program.log().toString());
        return json;
    }

    private static JsonObject of(ClientReview.ReviewedTopic topic) {
        var json = new JsonObject();
        json.addProperty("name", topic.seen().name());
        json.addProperty("partitions", topic.seen().partitions());
        json.addProperty("records", topic.records());
        json.add("writes", GSON.toJsonTree(topic.seen().growth()));
        return json;
    }

    private static JsonObject of(GroupReview group) {
        var json = new JsonObject();
        json.addProperty("name", group.name());
        json.add("commits", GSON.toJsonTree(group.commits().filled()));
        json.add("rebalances", GSON.toJsonTree(group.rebalances().filled()));
        json.add("backwards", GSON.toJsonTree(group.backwards().filled()));
        return json;
    }
}
