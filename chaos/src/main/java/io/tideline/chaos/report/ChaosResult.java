package io.tideline.chaos.report;

import static io.tideline.testkit.console.ProgressCounter.countOf;

import com.google.gson.Gson;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Timeline;
import io.tideline.chaos.history.Traffic;
import io.tideline.chaos.history.Verdict;
import io.tideline.chaos.review.ClientReview;
import io.tideline.chaos.review.ClientWarning;
import io.tideline.chaos.review.GroupReview;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * The outcome of a chaos run.
 *
 * @param command the command line that repeats the run
 */
public record ChaosResult(long seed, Duration duration, String acks, String command, ChaosFindings findings) {
    public boolean passed() {
        return history().verdict().violations() == 0 && findings.failedProgram().isEmpty();
    }

    History history() {
        return findings.history();
    }

    public JsonObject toJson(Path report) {
        History history = history();
        var json = new JsonObject();
        json.addProperty("passed", passed());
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
        ClientJson.addTo(json, findings);
        json.add("notes", new Gson().toJsonTree(notes()));
        return json;
    }

    public String toText(Path report) {
        History history = history();
        Traffic traffic = history.traffic();
        ClientReview clients = findings.clients();
        List<String> lines = new ArrayList<>(List.of(headline() + ".", ""));
        if (findings.hadLoad()) {
            lines.add("  Acked    " + countOf(traffic.acked(), "record") + ", and " + countOf(traffic.failed(), "send")
                    + " given up");
        }
        lines.add("  Faults   " + history.timeline().strikes().size() + ", from seed " + seed);
        if (findings.hadLoad()) {
            lines.add("  Outages  "
                    + (traffic.outages().isEmpty()
                            ? "none"
                            : traffic.outages().size() + ", the longest " + History.length(traffic.longestOutageMs())));
        }
        for (ClientReview.ReviewedTopic topic : clients.topics()) {
            lines.add("  Topic    %s: %s in %s"
                    .formatted(
                            topic.seen().name(),
                            countOf(topic.records(), "record"),
                            countOf(topic.seen().partitions(), "partition")));
        }
        for (GroupReview group : clients.groups()) {
            lines.add("  Group    %s: %s, %s"
                    .formatted(
                            History.printable(group.name()),
                            countOf(group.commits().total(), "commit"),
                            countOf(group.rebalances().total(), "rebalance")));
        }
        lines.add("  Report   " + report);
        notes().forEach(note -> lines.addAll(List.of("", note)));
        findings.failedProgram()
                .filter(program -> !program.lastLines().isEmpty())
                .ifPresent(program -> {
                    lines.addAll(List.of("", "The end of " + program.log() + ":"));
                    program.lastLines().forEach(line -> lines.add("  " + line));
                });
        for (ClientWarning warning : clients.warnings()) {
            lines.addAll(List.of("", "Warning, " + warning.name() + ": " + warning.text()));
            warning.examples().forEach(example -> lines.add("  " + example));
        }
        for (Verdict.Finding finding : history.verdict().failures()) {
            lines.add("");
            lines.add(finding.check().name() + ": " + countOf(finding.count(), "violation"));
            finding.examples().forEach(example -> lines.add(example.indent(2).stripTrailing()));
        }
        return String.join("\n", lines);
    }

    /** What a reader could misread, and what could not be checked. */
    List<String> notes() {
        List<String> notes = new ArrayList<>(findings.clients().notes());
        if (history().verdict().violations() == 0 && history().traffic().failed() > 0) {
            notes.add(
                    "The sends given up are no loss. One of the run's own producers gives up after 1.5 s on purpose, so that"
                            + " failed sends are checked too. They were never acked, and each is stored at most once.");
        }
        return notes;
    }

    String headline() {
        List<String> parts = new ArrayList<>();
        findings.program().ifPresent(program -> parts.add("the program " + program.ending()));
        long violations = history().verdict().violations();
        if (violations > 0) {
            parts.add(countOf(violations, "violation"));
        } else if (passed()) {
            parts.add(findings.hadLoad() ? "nothing acked was lost" : "the cluster recovered");
        }
        int warnings = findings.clients().warnings().size();
        if (warnings > 0) {
            parts.add("there %s %s".formatted(warnings == 1 ? "is" : "are", countOf(warnings, "warning")));
        } else if (passed() && parts.size() == 1) {
            parts.add("every check held");
        }
        String last = parts.remove(parts.size() - 1);
        return (passed() ? "Passed: " : "Failed: ")
                + (parts.isEmpty() ? "" : String.join(", ", parts) + ", and ")
                + last;
    }
}
