package io.tideline.chaos.report;

import com.google.common.html.HtmlEscapers;
import java.util.Locale;

/** Builds an SVG image. Colours and fonts come from the page's style sheet, by class. */
final class Svg {
    private final StringBuilder body = new StringBuilder();

    static String escape(String text) {
        return HtmlEscapers.htmlEscaper().escape(text);
    }

    /** @param tooltip may be empty */
    void rect(String style, double x, double y, double width, double height, String tooltip) {
        body.append(String.format(
                Locale.ROOT,
                "<rect class='%s' x='%.1f' y='%.1f' width='%.1f' height='%.1f'>%s</rect>\n",
                style,
                x,
                y,
                width,
                height,
                tooltip.isEmpty() ? "" : "<title>" + escape(tooltip) + "</title>"));
    }

    void text(String style, double x, double y, String text) {
        body.append(String.format(
                Locale.ROOT, "<text class='%s' x='%.1f' y='%.1f'>%s</text>\n", style, x, y, escape(text)));
    }

    void path(String style, CharSequence steps) {
        body.append("<path class='").append(style).append("' d='").append(steps).append("'/>\n");
    }

    static String step(char command, double x, double y) {
        return String.format(Locale.ROOT, "%c%.1f %.1f", command, x, y);
    }

    String render(int width, int height) {
        return "<svg width='" + width + "' height='" + height + "'>\n" + body + "</svg>";
    }
}
