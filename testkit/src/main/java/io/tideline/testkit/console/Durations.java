package io.tideline.testkit.console;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as people type them: {@code 250ms}, {@code 90s}, {@code 1h30m}, {@code 7d}. */
public final class Durations {
    private static final Pattern TERM = Pattern.compile("(\\d{1,9})(ms|s|m|h|d)");
    private static final Map<String, ChronoUnit> UNITS = Map.of(
            "ms", ChronoUnit.MILLIS,
            "s", ChronoUnit.SECONDS,
            "m", ChronoUnit.MINUTES,
            "h", ChronoUnit.HOURS,
            "d", ChronoUnit.DAYS);

    private Durations() {}

    public static Duration parse(String text) {
        if (text.equals("0")) {
            return Duration.ZERO;
        }
        if (!text.matches("(" + TERM + "){1,5}")) {
            throw new IllegalArgumentException("'" + text + "' is not a length of time, such as 30s, 5m, 1h30m or 7d");
        }
        Duration total = Duration.ZERO;
        for (Matcher term = TERM.matcher(text); term.find(); ) {
            total = total.plus(Long.parseLong(term.group(1)), UNITS.get(term.group(2)));
        }
        return total;
    }
}
