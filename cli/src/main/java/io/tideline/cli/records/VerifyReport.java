package io.tideline.cli.records;

import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import io.tideline.log.format.Corruption;
import io.tideline.log.inspect.LogFinding;
import io.tideline.log.inspect.LogVerifier;
import io.tideline.testkit.console.ProgressCounter;
import java.util.ArrayList;
import java.util.List;

/** The output of {@code log verify}, summed over the partitions that it checked. */
final class VerifyReport {
    private final List<LogFinding> findings = new ArrayList<>();
    private long segments;
    private long batches;
    private long records;

    void add(LogVerifier.Report report) {
        findings.addAll(report.findings());
        segments += report.segments();
        batches += report.batches();
        records += report.records();
    }

    boolean isClean() {
        return findings.isEmpty();
    }

    static String describe(LogFinding finding) {
        return finding.corruption() + ". " + finding.kind().remedy();
    }

    String toText() {
        var text = new StringBuilder();
        findings.forEach(finding -> text.append(describe(finding)).append('\n'));
        return text
                + "%s. %s and %s are whole."
                        .formatted(
                                isClean() ? "No damage" : ProgressCounter.countOf(findings.size(), "fault"),
                                ProgressCounter.countOf(segments, "segment"),
                                ProgressCounter.countOf(records, "record"));
    }

    JsonObject toJson() {
        var damage = new JsonArray();
        findings.forEach(finding -> damage.add(toJson(finding)));
        var json = new JsonObject();
        json.addProperty("segments", segments);
        json.addProperty("batches", batches);
        json.addProperty("records", records);
        json.add("damage", damage);
        return json;
    }

    private static JsonObject toJson(LogFinding finding) {
        Corruption corruption = finding.corruption();
        var json = new JsonObject();
        json.addProperty("file", corruption.file().toString());
        json.addProperty("position", corruption.position());
        json.addProperty(
                "offset", corruption.offset().stream().boxed().findAny().orElse(null));
        json.addProperty(
                "kind",
                switch (finding.kind()) {
                    case DATA -> "data";
                    case TORN_TAIL -> "torn-tail";
                    case DERIVED -> "derived";
                });
        json.addProperty("reason", corruption.reason());
        return json;
    }
}
