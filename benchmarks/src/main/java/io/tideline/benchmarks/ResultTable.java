package io.tideline.benchmarks;

import io.tideline.testkit.console.Table;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A table that can be shown in a terminal or pasted into a page. */
final class ResultTable {
    private final List<String> headings;
    private final List<List<String>> rows = new ArrayList<>();

    ResultTable(String... headings) {
        this.headings = List.of(headings);
    }

    void add(Object... cells) {
        rows.add(Stream.of(cells).map(String::valueOf).toList());
    }

    boolean isEmpty() {
        return rows.isEmpty();
    }

    String toText() {
        var table = new Table(headings.stream()
                .map(heading -> heading.toUpperCase(Locale.ROOT))
                .toArray(String[]::new));
        rows.forEach(row -> table.add(row.toArray()));
        return table.toString();
    }

    String toMarkdown() {
        return markdownOf(headings) + "|---".repeat(headings.size()) + "|\n"
                + rows.stream().map(ResultTable::markdownOf).collect(Collectors.joining());
    }

    private static String markdownOf(List<String> cells) {
        return cells.stream()
                .map(cell -> cell.replace(" - ", "–").replaceAll("(?<=\\d)x\\b", "×"))
                .collect(Collectors.joining(" | ", "| ", " |\n"));
    }
}
