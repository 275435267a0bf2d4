package io.tideline.chaos.report;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.io.Resources;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Timeline;
import io.tideline.chaos.history.Traffic;
import io.tideline.chaos.history.Verdict;
import io.tideline.chaos.review.ClientReview;
import io.tideline.chaos.review.ClientWarning;
import io.tideline.testkit.console.ProgressCounter;
import java.io.IOException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/** The report of a chaos run, as one HTML page that needs no other file and no script. */
public final class HtmlReport {
    /** A cluster goes on reacting to a fault for a while after it is undone. */
    private static final long AFTERMATH_MS = 1_500;
    /** The most outages shown beside a fault, one for each partition. The timeline has the rest. */
    private static final int MAX_CHIPS = 3;

    private final ChaosResult result;
    private final History history;

    public HtmlReport(ChaosResult result) {
        this.result = result;
        this.history = result.history();
    }

    public String render() throws IOException {
        Map<String, String> parts = Map.of(
                "status",
                result.passed() ? "passed" : "failed",
                "headline",
                Svg.escape(result.headline()),
                "command",
                Svg.escape(result.command()),
                "figures",
                figures(),
                "violations",
                violations() + clients(),
                "loaded",
                result.findings().hadLoad() ? "loaded" : "unloaded",
                "chart",
                new TimelineChart(result.findings()).render(),
                "outageMs",
                String.valueOf(Traffic.OUTAGE_MS),
                "faults",
                faults(),
                "checks",
                checks());
        String template = Resources.toString(Resources.getResource(HtmlReport.class, "report.html"), UTF_8);
        return Pattern.compile("\\{\\{(\\w+)}}")
                .matcher(template)
                .replaceAll(slot -> Matcher.quoteReplacement(Objects.requireNonNull(parts.get(slot.group(1)))));
    }

    private String figures() {
        ClientReview clients = result.findings().clients();
        String users = clients.topics().isEmpty() && clients.groups().isEmpty()
                ? ""
                : figure(
                                number(clients.topics().stream()
                                        .mapToLong(ClientReview.ReviewedTopic::records)
                                        .sum()),
                                "records in your topics")
                        + figure(number(clients.warnings().size()), "warnings");
        String run = figure(number(history.timeline().strikes().size()), "faults")
                + figure(number(history.verdict().violations()), "violations");
        if (!result.findings().hadLoad()) {
            return users + run;
        }
        Traffic traffic = history.traffic();
        long[] lengths = traffic.outages().stream()
                .mapToLong(Traffic.Outage::lengthMs)
                .sorted()
                .toArray();
        return users
                + figure(number(traffic.acked()), "records acked, with acks=" + result.acks())
                + figure(number(traffic.failed()), "sends given up")
                + run
                + figure(
                        lengths.length == 0 ? "none" : History.length(lengths[lengths.length / 2]),
                        "median of " + ProgressCounter.countOf(lengths.length, "outage"))
                + figure(lengths.length == 0 ? "none" : History.length(traffic.longestOutageMs()), "longest outage");
    }

    private String violations() {
        var html = new StringBuilder();
        for (Verdict.Finding finding : history.verdict().failures()) {
            html.append("<section class='violation'><h2>%s: %s</h2><pre>%s</pre></section>\n"
                    .formatted(
                            finding.check().name(),
                            ProgressCounter.countOf(finding.count(), "violation"),
                            Svg.escape(String.join("\n", finding.examples()))));
        }
        return html.toString();
    }

    private String clients() {
        var html = new StringBuilder();
        result.findings()
                .failedProgram()
                .ifPresent(program -> html.append(
                        "<section class='violation'><h2>The program %s</h2><p class='muted'>The end of %s</p><pre>%s</pre></section>\n"
                                .formatted(
                                        program.ending(),
                                        Svg.escape(program.log().toString()),
                                        Svg.escape(String.join("\n", program.lastLines())))));
        for (ClientWarning warning : result.findings().clients().warnings()) {
            html.append("<section class='warning'><h2>Warning: %s</h2><p>%s</p><pre>%s</pre></section>\n"
                    .formatted(
                            warning.name(),
                            Svg.escape(warning.text()),
                            Svg.escape(String.join("\n", warning.examples()))));
        }
        result.notes().forEach(note -> html.append("<p class='note muted'>%s</p>\n".formatted(Svg.escape(note))));
        return html.toString();
    }

    private String faults() {
        List<Timeline.Strike> strikes = history.timeline().strikes();
        Map<Integer, List<Traffic.Outage>> byFault = history.traffic().outages().stream()
                .collect(Collectors.groupingBy(outage -> latestFaultDuring(outage, strikes)));
        var html = new StringBuilder();
        for (int i = 0; i < strikes.size(); i++) {
            Timeline.Strike strike = strikes.get(i);
            html.append(row(
                    String.valueOf(i + 1),
                    History.clock(strike.startMs()),
                    "<i class='%s'></i>%s".formatted(TimelineChart.styleOf(strike), strike.kind()),
                    Svg.escape(strike.description()),
                    History.length(strike.endMs() - strike.startMs()),
                    outages(byFault.getOrDefault(i, List.of()))));
        }
        if (byFault.containsKey(-1)) {
            html.append(row("", "", "", "While no fault was in force", "", outages(byFault.get(-1))));
        }
        return html.toString();
    }

    /** Returns the fault's index, or -1. An outage counts from the last ack, which comes just before the fault. */
    private static int latestFaultDuring(Traffic.Outage outage, List<Timeline.Strike> strikes) {
        for (int i = strikes.size() - 1; i >= 0; i--) {
            Timeline.Strike strike = strikes.get(i);
            if (strike.startMs() <= outage.startMs() + Traffic.OUTAGE_MS
                    && outage.startMs() <= strike.endMs() + AFTERMATH_MS) {
                return i;
            }
        }
        return -1;
    }

    private static String outages(List<Traffic.Outage> outages) {
        if (outages.isEmpty()) {
            return "<span class='muted'>none</span>";
        }
        String more = outages.size() > MAX_CHIPS
                ? " <span class='muted'>+" + (outages.size() - MAX_CHIPS) + " shorter</span>"
                : "";
        return outages.stream()
                .sorted(Comparator.comparingLong(Traffic.Outage::lengthMs).reversed())
                .limit(MAX_CHIPS)
                .map(outage -> "<span class='chip' title='%s, from %s'>%s</span>"
                        .formatted(
                                Svg.escape(outage.partition()),
                                History.clock(outage.startMs()),
                                History.length(outage.lengthMs())))
                .collect(Collectors.joining(" ", "", more));
    }

    private String checks() {
        return history.verdict().findings().stream()
                .map(finding -> row(
                        finding.count() == 0
                                ? "<b class='held'>held</b>"
                                : "<b class='alarm'>" + ProgressCounter.countOf(finding.count(), "violation") + "</b>",
                        finding.check().name(),
                        Svg.escape(finding.check().promise())))
                .collect(Collectors.joining());
    }

    private static String figure(String value, String caption) {
        return "<div><b>" + value + "</b>" + caption + "</div>";
    }

    private static String row(String... cells) {
        return "<tr><td>" + String.join("</td><td>", cells) + "</td></tr>\n";
    }

    private static String number(long value) {
        return String.format(Locale.ROOT, "%,d", value);
    }
}
