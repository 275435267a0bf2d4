package io.tideline.chaos.report;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Timeline;
import io.tideline.chaos.history.Traffic;
import io.tideline.chaos.history.Verdict;
import io.tideline.testkit.console.ProgressCounter;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The outcome of a chaos run.
 *
 * @param command the command line that repeats the run
 */
public record ChaosResult(long seed, Duration duration, String acks, String command, History history) {
    public boolean passed() {
        return history.verdict().violations() == 0;
    }

    public JsonObject toJson(Path report) {
        var json = new JsonObject();
        json.addProperty("seed", seed);
        json.addProperty("durationMs", duration.toMillis());
        json.addProperty("acks", acks);
        json.addProperty("acked", history.traffic().acked());
        json.addProperty("failed", history.traffic().failed());
        json.addProperty("faults", history.timeline().strikes().size());
        json.addProperty("violations", history.verdict().violations());
        json.addProperty("outages", history.traffic().outages().size());
        json.addProperty("longestOutageMs", history.traffic().longestOutageMs());
        json.addProperty("report", report.toString());
        var checks = new JsonObject();
        var examples = new JsonArray();
        for (Verdict.Finding finding : history.verdict().findings()) {
            checks.addProperty(finding.check().name(), finding.count());
            finding.examples().forEach(examples::add);
        }
        json.add("checks", checks);
        json.add("examples", examples);
        var timeline = new JsonArray();
        for (Timeline.Strike strike : history.timeline().strikes()) {
            var entry = new JsonObject();
            entry.addProperty("fault", strike.kind());
            entry.addProperty("startMs", strike.startMs());
            entry.addProperty("endMs", strike.endMs());
            entry.addProperty("description", strike.description());
            timeline.add(entry);
        }
        json.add("timeline", timeline);
        return json;
    }

    public String toText(Path report) {
        Traffic traffic = history.traffic();
        List<String> lines = new ArrayList<>(List.of(
                headline() + ".",
                "",
                "  Acked    " + ProgressCounter.countOf(traffic.acked(), "record") + ", and "
                        + ProgressCounter.countOf(traffic.failed(), "send") + " given up",
                "  Faults   " + history.timeline().strikes().size() + ", from seed " + seed,
                "  Outages  "
                        + (traffic.outages().isEmpty()
                                ? "none"
                                : traffic.outages().size() + ", the longest "
                                        + History.length(traffic.longestOutageMs())),
                "  Report   " + report));
        for (Verdict.Finding finding : history.verdict().failures()) {
            lines.add("");
            lines.add(finding.check().name() + ": " + ProgressCounter.countOf(finding.count(), "violation"));
            finding.examples().forEach(example -> lines.add(example.indent(2).stripTrailing()));
        }
        return String.join("\n", lines);
    }

    String headline() {
        return passed()
                ? "Passed: nothing acked was lost, and every check held"
                : "Failed: " + ProgressCounter.countOf(history.verdict().violations(), "violation");
    }
}
