package io.tideline.server.access;

import com.google.common.base.Ascii;
import java.util.regex.Pattern;

/** Sanitizes a client's text for the log, where it must not start a new line, control a terminal or fill the disk. */
public final class LogText {
    /** Control characters, invisible ones such as those that reverse the text, and Unicode's own line breaks. */
    private static final Pattern UNSAFE = Pattern.compile("[\\p{Cc}\\p{Cf}\\p{Zl}\\p{Zp}]");

    private LogText() {}

    public static String oneLine(String text, int maxLength) {
        return UNSAFE.matcher(Ascii.truncate(text, maxLength, "...")).replaceAll("?");
    }
}
