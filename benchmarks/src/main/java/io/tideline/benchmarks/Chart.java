package io.tideline.benchmarks;

import com.google.common.xml.XmlEscapers;
import com.google.errorprone.annotations.FormatMethod;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;

/**
 * Draws ratios against their targets, as an SVG that needs no other file. The axis is logarithmic, and a ratio that
 * should be low is inverted, so that a longer bar to the right is always better.
 */
final class Chart {
    private static final int WIDTH = 880;
    private static final int MARGIN = 16;
    private static final int PLOT_LEFT = 260;
    private static final int PLOT_RIGHT = 670;
    private static final int RATIO_RIGHT = 735;
    private static final int TARGET_LEFT = 747;
    private static final int ROW = 24;

    /** The axis ends at 32 times, either way. A range beyond that is cut off there. */
    private static final int MAX_DOUBLINGS = 5;

    private static final String INK = "#1f2328";
    private static final String FAINT = "#59636e";
    private static final String GRID = "#d8dee4";
    private static final String MET = "#4c9bd6";
    private static final String MISSED = "#e8923a";

    private final StringBuilder shapes = new StringBuilder();
    private final int lowestDoubling;
    private final int highestDoubling;
    private int y = MARGIN;

    private Chart(List<Target.Outcome> outcomes) {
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

    static String of(List<Target.Outcome> outcomes, String caption) {
        var chart = new Chart(outcomes);
        outcomes.stream()
                .collect(Collectors.groupingBy(outcome -> outcome.target().match(), TreeMap::new, Collectors.toList()))
                .forEach(chart::section);
        chart.footnote(
                "Bars are medians, thin lines are ranges and diamonds are targets. Blue is met, and orange is not.");
        chart.footnote(caption);
        return chart.toSvg();
    }

    private void section(Target.Match match, List<Target.Outcome> outcomes) {
        y += ROW / 2;
        draw("<g font-size='15' font-weight='600'>");
        text(MARGIN, "start", INK, match.title);
        draw("</g>");
        y += ROW;
        axis(outcomes.size());
        text(RATIO_RIGHT, "end", FAINT, "Ratio");
        text(TARGET_LEFT, "start", FAINT, "Target");
        for (Target.Outcome outcome : outcomes) {
            y += ROW;
            row(outcome);
        }
        y += ROW;
    }

    private void axis(int rows) {
        for (int doubling = lowestDoubling; doubling <= highestDoubling; doubling++) {
            String label = (1 << Math.abs(doubling)) + "×";
            String direction = doubling == lowestDoubling ? " worse" : doubling == highestDoubling ? " better" : "";
            text(x(doubling), "middle", FAINT, doubling == 0 ? "level" : label + direction);
            draw(
                    "<path d='M%.1f %dv%d' stroke='%s'/>",
                    x(doubling), y + ROW / 2, rows * ROW, doubling == 0 ? FAINT : GRID);
        }
    }

    private void row(Target.Outcome outcome) {
        Target target = outcome.target();
        Spread ratio = outcome.ratio();
        text(MARGIN, "start", INK, target.work());
        draw(
                "<path d='M%.1f %dH%.1f' stroke='%s' stroke-width='14'/>",
                x(0), y, x(doublings(target, ratio.median())), outcome.isMet() ? MET : MISSED);
        draw(
                "<path d='M%.1f %dv6m0 -3H%.1fm0 -3v6' stroke='%s' fill='none'/>",
                x(doublings(target, ratio.min())), y - 3, x(doublings(target, ratio.max())), INK);
        draw(
                "<path d='M%.1f %dl5 6l-5 6l-5 -6z' fill='#fff' stroke='%s' stroke-width='1.5'/>",
                x(doublings(target, target.bound())), y - 6, INK);
        text(RATIO_RIGHT, "end", INK, ratio.ratioText().replace('x', '×'));
        text(TARGET_LEFT, "start", FAINT, target.boundText().replace('x', '×') + (outcome.isMet() ? " ✓" : " ✗"));
    }

    private void footnote(String note) {
        y += ROW / 4;
        text(MARGIN, "start", FAINT, note);
        y += ROW / 2;
    }

    private static double doublings(Target target, double ratio) {
        double better = Math.log(ratio) / Math.log(2) * (target.side() == Target.Side.AT_LEAST ? 1 : -1);
        return Math.max(-MAX_DOUBLINGS, Math.min(MAX_DOUBLINGS, better));
    }

    private double x(double doublings) {
        return PLOT_LEFT + (doublings - lowestDoubling) / (highestDoubling - lowestDoubling) * (PLOT_RIGHT - PLOT_LEFT);
    }

    /** Centred on the current row. */
    private void text(double x, String anchor, String colour, String words) {
        draw(
                "<text x='%.1f' y='%d' text-anchor='%s' fill='%s'>%s</text>",
                x, y + 4, anchor, colour, XmlEscapers.xmlContentEscaper().escape(words));
    }

    @FormatMethod
    private void draw(String element, Object... values) {
        shapes.append(String.format(Locale.ROOT, element, values)).append('\n');
    }

    /** It has a background of its own, so that it can be read on a dark page. */
    private String toSvg() {
        return """
                <svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %1$s %2$s' width='%1$s' height='%2$s' role='img'
                 font-family='system-ui, Helvetica, Arial, sans-serif' font-size='12.5'>
                <title>Tideline's measured ratios, against their targets</title>
                <rect width='%1$s' height='%2$s' rx='6' fill='#fff'/>
                %3$s</svg>
                """.formatted(WIDTH, y + MARGIN / 2, shapes);
    }
}
