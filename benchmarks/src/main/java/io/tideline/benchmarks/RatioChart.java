package io.tideline.benchmarks;

import io.tideline.chaos.report.Svg;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.TreeMap;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/**
 * A chart of ratios against their targets, as an SVG that needs no other file. The axis is logarithmic, and a ratio
 * that should be low is inverted, so that a longer bar to the right is always better.
 */
final class RatioChart {
    private static final int WIDTH = 880;
    private static final int MARGIN = 16;
    private static final int PLOT_LEFT = 260;
    private static final int PLOT_RIGHT = 670;
    private static final int RATIO_RIGHT = 735;
    private static final int TARGET_LEFT = 747;
    private static final int ROW = 24;

    /** The axis ends at 32 times, either way. A range beyond that is cut off there. */
    private static final int MAX_DOUBLINGS = 5;

    private static final String STYLE = """
            text { font: 12.5px system-ui, Helvetica, Arial, sans-serif; fill: #1f2328 } path { fill: none; stroke: #1f2328 }
            .title { font-size: 15px; font-weight: 600 } .faint { fill: #59636e }
            .end { text-anchor: end } .middle { text-anchor: middle } .level { stroke: #59636e } .grid { stroke: #d8dee4 }
            .met { stroke: #4c9bd6; stroke-width: 14 } .missed { stroke: #e8923a; stroke-width: 14 }
            .target { fill: #fff; stroke-width: 1.5 }
            """;

    private final Svg svg = new Svg();
    private final int lowestDoubling;
    private final int highestDoubling;
    private int y = MARGIN;

    private RatioChart(List<PerformanceTarget.Outcome> outcomes) {
        DoubleSummaryStatistics extent = outcomes.stream()
                .flatMapToDouble(outcome -> DoubleStream.of(
                                outcome.ratio().min(),
                                outcome.ratio().max(),
                                outcome.target().bound())
                        .map(ratio -> doublings(outcome.target(), ratio)))
                .filter(Double::isFinite)
                .summaryStatistics();
        this.lowestDoubling = (int) Math.floor(Math.min(-1, extent.getMin()));
        this.highestDoubling = (int) Math.ceil(Math.max(1, extent.getMax()));
    }

    static String of(List<PerformanceTarget.Outcome> outcomes, String caption) {
        var chart = new RatioChart(outcomes);
        outcomes.stream()
                .collect(Collectors.groupingBy(outcome -> outcome.target().match(), TreeMap::new, Collectors.toList()))
                .forEach(chart::section);
        chart.footnote(
                "Bars are medians, thin lines are ranges and diamonds are targets. Blue is met, and orange is not.");
        chart.footnote(caption);
        return chart.svg.toDocument(
                WIDTH, chart.y + MARGIN / 2, "Tideline's measured ratios, against their targets", STYLE);
    }

    private void section(PerformanceTarget.Match match, List<PerformanceTarget.Outcome> outcomes) {
        y += ROW / 2;
        text(MARGIN, "title", match.title);
        y += ROW;
        axis(outcomes.size());
        text(RATIO_RIGHT, "end faint", "Ratio");
        text(TARGET_LEFT, "faint", "Target");
        for (PerformanceTarget.Outcome outcome : outcomes) {
            y += ROW;
            row(outcome);
        }
        y += ROW;
    }

    private void axis(int rows) {
        for (int doubling = lowestDoubling; doubling <= highestDoubling; doubling++) {
            String label = (1 << Math.abs(doubling)) + "×";
            String direction = doubling == lowestDoubling ? " worse" : doubling == highestDoubling ? " better" : "";
            text(x(doubling), "middle faint", doubling == 0 ? "level" : label + direction);
            svg.path(doubling == 0 ? "level" : "grid", Svg.step('M', x(doubling), y + ROW / 2.0) + "v" + rows * ROW);
        }
    }

    private void row(PerformanceTarget.Outcome outcome) {
        PerformanceTarget target = outcome.target();
        MedianAndRange ratio = outcome.ratio();
        text(MARGIN, "", target.work());
        DoubleUnaryOperator at = value -> x(doublings(target, value));
        svg.path(
                outcome.isMet() ? "met" : "missed",
                Svg.step('M', x(0), y) + Svg.step('L', at.applyAsDouble(ratio.median()), y));
        svg.path(
                "",
                Svg.step('M', at.applyAsDouble(ratio.min()), y - 3) + "v6m0 -3"
                        + Svg.step('L', at.applyAsDouble(ratio.max()), y) + "m0 -3v6");
        svg.path("target", Svg.step('M', at.applyAsDouble(target.bound()), y - 6) + "l5 6l-5 6l-5 -6z");
        text(RATIO_RIGHT, "end", ratio.ratioText().replace('x', '×'));
        text(TARGET_LEFT, "faint", target.boundText().replace('x', '×') + (outcome.isMet() ? " ✓" : " ✗"));
    }

    private void footnote(String note) {
        y += ROW / 4;
        text(MARGIN, "faint", note);
        y += ROW / 2;
    }

    private static double doublings(PerformanceTarget target, double ratio) {
        double better = Math.log(ratio) / Math.log(2) * (target.side() == PerformanceTarget.Side.AT_LEAST ? 1 : -1);
        return Math.max(-MAX_DOUBLINGS, Math.min(MAX_DOUBLINGS, better));
    }

    private double x(double doublings) {
        return PLOT_LEFT + (doublings - lowestDoubling) / (highestDoubling - lowestDoubling) * (PLOT_RIGHT - PLOT_LEFT);
    }

    /** Draws text that is centred on the current row. */
    private void text(double x, String style, String words) {
        svg.text(style, x, y + 4, words);
    }
}
