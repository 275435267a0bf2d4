package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import java.nio.charset.CoderResult;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** The filter that keeps a record's bytes from acting as commands to a terminal. */
final class TerminalEscaper {
    private static final HexFormat ESCAPES = HexFormat.of().withPrefix("\\x");
    private static final Pattern JSON_CONTROLS = Pattern.compile("[\\x7f-\\x9f]");

    private TerminalEscaper() {}

    /** Writes as {@code \xNN} whatever is not UTF-8, and every control character but a tab or a line's end. */
    static byte[] escape(byte[] bytes) {
        CharsetDecoder decoder = UTF_8.newDecoder();
        ByteBuffer in = ByteBuffer.wrap(bytes);
        CharBuffer decoded = CharBuffer.allocate(bytes.length);
        var shown = new StringBuilder(bytes.length);
        while (in.hasRemaining()) {
            CoderResult result = decoder.decode(in, decoded.clear(), true);
            for (decoded.flip(); decoded.hasRemaining(); ) {
                char next = decoded.get();
                boolean endsLine =
                        next == '\n' || (next == '\r' && decoded.hasRemaining() && decoded.charAt(0) == '\n');
                if (Character.isISOControl(next) && next != '\t' && !endsLine) {
                    ESCAPES.formatHex(shown, String.valueOf(next).getBytes(UTF_8));
                } else {
                    shown.append(next);
                }
            }
            if (result.isError()) {
                ESCAPES.formatHex(shown, new byte[] {in.get()});
            }
        }
        return shown.toString().getBytes(UTF_8);
    }

    /** Escapes the control characters that JSON allows in its strings. The JSON means the same afterwards. */
    static String escapeJson(String json) {
        return JSON_CONTROLS
                .matcher(json)
                .replaceAll(
                        control -> "\\\\u%04x".formatted((int) control.group().charAt(0)));
    }
}
