package io.tideline.benchmarks;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;

/**
 * The report of a comparison with Kafka, as it is printed and saved.
 *
 * @param conditions the machine and the lengths of the run, in a line
 */
record BenchmarkReport(Results results, String conditions) {
    private static final String EVERY_FIGURE =
            "Every figure. Those of the servers are totals over the brokers and ZooKeeper";
    private static final String SECURITY = "What TLS, a password and ACLs cost";

    /** The targets come last, where they stay on the screen. */
    String toText() {
        return tables().entrySet().stream()
                .map(table -> table.getKey() + ":\n" + table.getValue().toText())
                .collect(Collectors.joining("\n\n", conditions + "\n\n", ""));
    }

    String toMarkdown() {
        return tables().entrySet().stream()
                .map(table -> table.getKey() + ":\n\n" + table.getValue().toMarkdown())
                .collect(Collectors.joining("\n", conditions + "\n\n", ""));
    }

    void saveIn(Path directory) throws IOException {
        Files.createDirectories(directory);
        Files.writeString(directory.resolve("performance.md"), toMarkdown());
        Path chart = directory.resolve("performance.svg");
        List<PerformanceTarget.Outcome> outcomes = PerformanceTarget.ALL.stream()
                .flatMap(target -> target.outcomeIn(results).stream())
                .toList();
        if (outcomes.isEmpty()) {
            // A chart from an earlier run would be taken for this run's.
            Files.deleteIfExists(chart);
        } else {
            Files.writeString(chart, RatioChart.of(outcomes, conditions));
        }
    }

    private Map<String, ResultTable> tables() {
        Map<String, ResultTable> tables = new LinkedHashMap<>();
        tables.put(EVERY_FIGURE, results.everyFigure());
        tables.put(SECURITY, results.costOfSecurity());
        tables.put(
                PerformanceTarget.Match.SYSTEMS.title, targets(PerformanceTarget.Match.SYSTEMS, "Tideline", "Kafka"));
        tables.put(
                PerformanceTarget.Match.CLIENTS.title,
                targets(PerformanceTarget.Match.CLIENTS, "Own client", "Kafka's client"));
        tables.values().removeIf(ResultTable::isEmpty);
        return tables;
    }

    private ResultTable targets(PerformanceTarget.Match match, String subject, String baseline) {
        var resultTable = new ResultTable("Work", subject, baseline, "Target", "Ratio", "Range", "Met");
        PerformanceTarget.ALL.stream()
                .filter(target -> target.match() == match)
                .flatMap(target -> target.outcomeIn(results).stream())
                .forEach(outcome -> resultTable.add(
                        outcome.target().work(),
                        outcome.subject().medianText(),
                        outcome.baseline().medianText(),
                        outcome.target().boundText(),
                        outcome.ratio().ratioText(),
                        outcome.ratio().rangeText(),
                        outcome.isMet() ? "yes" : "no"));
        return resultTable;
    }
}
