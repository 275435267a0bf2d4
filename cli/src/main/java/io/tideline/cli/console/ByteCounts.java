package io.tideline.cli.console;

import io.tideline.coordinator.cluster.controller.ReassignPartitions;
import io.tideline.testkit.console.UsageException;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Amounts of data as people write them: {@code 500kB}, {@code 50MB}, {@code 1GiB}. */
public final class ByteCounts {
    private static final Pattern AMOUNT = Pattern.compile("(\\d{1,9}) ?(?:([kmg])(i?))?b?(?:/s)?");
    private static final List<String> UNITS = List.of("B", "kB", "MB", "GB", "TB");

    private ByteCounts() {}

    public static long parse(String text) {
        Matcher amount = AMOUNT.matcher(text.strip().toLowerCase(Locale.ROOT));
        if (!amount.matches()) {
            throw new IllegalArgumentException("'" + text + "' is not an amount of data, such as 500kB, 50MB or 1GiB");
        }
        long bytes = Long.parseLong(amount.group(1));
        for (int power = amount.group(2) == null ? 0 : "kmg".indexOf(amount.group(2)) + 1; power > 0; power--) {
            bytes *= amount.group(3).isEmpty() ? 1_000 : 1_024;
        }
        return bytes;
    }

    /** Reads the value of {@code --throttle}, as bytes in a second. */
    public static OptionalLong parseThrottle(String text) {
        if (text.equals("off")) {
            return OptionalLong.empty();
        }
        long rate;
        try {
            rate = parse(text);
        } catch (IllegalArgumentException e) {
            throw new UsageException("--throttle: " + e.getMessage() + ", or off.");
        }
        if (rate < ReassignPartitions.MIN_BYTES_PER_SECOND) {
            throw new UsageException("--throttle must be at least 64KiB, or off, but is " + text + ".");
        }
        return OptionalLong.of(rate);
    }

    public static String format(long bytes) {
        int power = Math.min(UNITS.size() - 1, (Long.toString(bytes).length() - 1) / 3);
        return String.format(
                Locale.ROOT, power == 0 ? "%.0f %s" : "%.1f %s", bytes / Math.pow(1_000, power), UNITS.get(power));
    }
}
