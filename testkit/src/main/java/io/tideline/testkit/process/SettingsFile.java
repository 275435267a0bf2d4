package io.tideline.testkit.process;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16;
import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import com.google.common.base.Utf8;
import io.tideline.testkit.console.CommandFailure;
import java.io.IOException;
import java.io.InputStream;
import java.io.StringReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;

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
        try (InputStream in = Files.newInputStream(file)) {
            bytes = in.readNBytes(MAX_BYTES + 1);
        }
        String text = decode(bytes);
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

    /** For the owner's eyes only, and whole or not at all. */
    public static void writePrivately(Path file, String text) throws IOException {
        Path draft = Files.createTempFile(file.toAbsolutePath().getParent(), ".draft", "");
        Files.move(Files.writeString(draft, text), file, StandardCopyOption.ATOMIC_MOVE);
    }

    private static String decode(byte[] bytes) {
        int firstTwo = bytes.length < 2 ? 0 : (bytes[0] & 0xFF) << 8 | (bytes[1] & 0xFF);
        if (firstTwo == 0xFFFE || firstTwo == 0xFEFF) {
            return new String(bytes, UTF_16);
        }
        // Latin-1 is the format's original encoding, and the one in which Kafka reads these files.
        return new String(bytes, Utf8.isWellFormed(bytes) ? UTF_8 : ISO_8859_1);
    }
}
