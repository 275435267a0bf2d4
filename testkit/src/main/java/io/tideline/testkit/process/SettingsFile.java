package io.tideline.testkit.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.commons.io.ByteOrderMark;
import org.apache.commons.io.Charsets;
import org.apache.commons.io.input.BOMInputStream;

/** A file of settings in Java's properties format, as any editor on any system may have saved it. */
public final class SettingsFile {
    private static final int MAX_BYTES = 1 << 20;
    private static final CharMatcher INVISIBLE = CharMatcher.whitespace().or(CharMatcher.anyOf("\uFEFF\u200B"));

    private SettingsFile() {}

    public static Map<String, String> read(Path file) throws IOException {
        if (Files.isDirectory(file)) {
            throw new CommandFailure(file + " is a directory. Name a file of key=value lines.");
        }
        byte[] bytes;
        String text;
        try (var in = BOMInputStream.builder()
                .setPath(file)
                .setByteOrderMarks(ByteOrderMark.UTF_8, ByteOrderMark.UTF_16LE, ByteOrderMark.UTF_16BE)
                .get()) {
            bytes = in.readNBytes(MAX_BYTES + 1);
            // Latin-1 is the format's original encoding, and the one in which Kafka reads these files.
            text = new String(
                    bytes, Charsets.toCharset(in.getBOMCharsetName(), Utf8.isWellFormed(bytes) ? UTF_8 : ISO_8859_1));
        }
        if (bytes.length > MAX_BYTES || text.indexOf('\0') >= 0) {
            throw new CommandFailure(file + " is not a settings file. It should hold key=value lines, in UTF-8.");
        }
        var properties = new Properties();
        try {
            properties.load(
                    new StringReader(text.lines().map(INVISIBLE::trimFrom).collect(Collectors.joining("\n"))));
        } catch (IllegalArgumentException e) {
            throw new CommandFailure(file + " has a \\u that starts no escape. Write a backslash as \\\\.", e);
        }
        Map<String, String> settings = new TreeMap<>();
        properties.forEach(
                (name, value) -> settings.put(INVISIBLE.trimFrom((String) name), INVISIBLE.trimFrom((String) value)));
        return settings;
    }

    public static void write(Path file, String comment, Map<String, String> settings) throws IOException {
        var text = new StringBuilder("# " + comment + "\n");
        new TreeMap<>(settings)
                .forEach((name, value) -> text.append(name)
                        .append('=')
                        .append(value.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r"))
                        .append('\n'));
        writePrivately(file, text.toString());
    }

    /** Writes a file atomically, so that only its owner can read it. */
    public static void writePrivately(Path file, String text) throws IOException {
        Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), ".draft", "");
        Files.move(Files.writeString(draft, text), file, StandardCopyOption.ATOMIC_MOVE);
    }
}
