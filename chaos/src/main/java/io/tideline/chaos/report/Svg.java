package io.tideline.chaos.report;

import com.google.common.html.HtmlEscapers;
import java.util.Locale;

/** A builder of an SVG image. Colours and fonts come from a style sheet, by class. */
public final class Svg {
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

    public void text(String style, double x, double y, String text) {
        body.append(String.format(
                Locale.ROOT, "<text class='%s' x='%.1f' y='%.1f'>%s</text>\n", style, x, y, escape(text)));
    }

    public void path(String style, CharSequence steps) {
        body.append("<path class='").append(style).append("' d='").append(steps).append("'/>\n");
    }

    public static String step(char command, double x, double y) {
        return String.format(Locale.ROOT, "%c%.1f %.1f", command, x, y);
    }

    /** Returns a file that needs no other. It has a background of its own, so that it can be read on a dark page. */
    public String toDocument(int width, int height, String title, String styleSheet) {
        return """
                <svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 %1$s %2$s' width='%1$s' height='%2$s' role='img'>
                <title>%3$s</title>
                <style>%4$s</style>
                <rect width='%1$s' height='%2$s' rx='6' fill='#fff'/>
                %5$s</svg>
                """.formatted(width, height, escape(title), styleSheet, body);
    }

    /** Returns an element for a page, which has the style sheet. */
    String render(int width, int height) {
        return "<svg width='" + width + "' height='" + height + "'>\n" + body + "</svg>";
    }
}
