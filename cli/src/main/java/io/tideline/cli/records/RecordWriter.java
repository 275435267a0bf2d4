package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.gson.Gson;
import io.tideline.model.PartitionName;
import io.tideline.record.RecordHeader;
import io.tideline.testkit.console.Console;
import java.io.Flushable;
import java.io.IOException;
import java.util.Base64;
import java.util.Map;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** The printer of records, as values, as JSON or by a format. A pipe or a file gets their exact bytes. */
final class RecordWriter implements Flushable, RecordFormat.Output {
    private static final int BUFFER_BYTES = 128 << 10;
    private static final Gson GSON = new Gson();

    private final Console console;
    private final boolean json;
    private final boolean base64;
    private final boolean terminal;
    private final byte[] buffer = new byte[BUFFER_BYTES];
    private final @Nullable RecordFormat format;
    private int used;
    private long formatted;

    RecordWriter(Console console, boolean json, boolean base64) {
        this(console, json, base64, null);
    }

    RecordWriter(Console console, RecordFormat format) {
        this(console, false, false, format);
    }

    private RecordWriter(Console console, boolean json, boolean base64, @Nullable RecordFormat format) {
        this.format = format;
        this.console = console;
        this.json = json;
        this.base64 = base64;
        this.terminal = console.isTerminal(Console.Channel.OUT);
    }

    void write(StoredRecord record) throws IOException {
        if (format != null) {
            format.print(record, ++formatted, this);
            return;
        }
        if (json) {
            writeJson(record);
        } else if (record.value() != null) {
            field(base64 ? Base64.getEncoder().encode(record.value()) : record.value());
        }
        put('\n');
    }

    /** Prints fields that are not a record, as a JSON object or as {@code name=value} pairs. */
    void writeFields(Map<String, Object> fields) throws IOException {
        if (json) {
            byte[] object = GSON.toJson(fields).getBytes(UTF_8);
            putJson(object, 0, object.length);
        } else {
            field(fields.entrySet().stream()
                    .map(String::valueOf)
                    .collect(Collectors.joining(" "))
                    .getBytes(UTF_8));
        }
        put('\n');
    }

    @Override
    public void literal(byte[] bytes) throws IOException {
        put(bytes);
    }

    @Override
    public void field(byte[] bytes) throws IOException {
        put(terminal ? TerminalEscaper.escape(bytes) : bytes);
    }

    @Override
    public void flush() throws IOException {
        int length = used;
        used = 0;
        if (length > 0) {
            console.out().write(buffer, 0, length);
        }
    }

    private void writeJson(StoredRecord record) throws IOException {
        PartitionName partition = record.partition();
        put("{\"topic\":");
        if (partition == null) {
            put("null,\"partition\":null");
        } else {
            putQuoted(partition.topic().getBytes(UTF_8));
            put(",\"partition\":" + partition.partition());
        }
        put(",\"offset\":" + record.offset() + ",\"timestamp\":" + record.timestamp() + ",");
        putKeyAndValue(record.key(), record.value());
        put(",\"headers\":[");
        String opening = "{";
        for (RecordHeader header : record.headers()) {
            put(opening);
            putKeyAndValue(header.keyBytes(), header.valueBytes());
            put('}');
            opening = ",{";
        }
        put("]}");
    }

    private void putKeyAndValue(byte @Nullable [] key, byte @Nullable [] value) throws IOException {
        put("\"key\":");
        putField(key);
        put(",\"value\":");
        putField(value);
    }

    private void putField(byte @Nullable [] bytes) throws IOException {
        if (bytes == null) {
            put("null");
        } else if (base64) {
            putQuoted(Base64.getEncoder().encode(bytes));
        } else if (Utf8.isWellFormed(bytes)) {
            putQuoted(bytes);
        } else {
            // Base64 is wrapped in an object, so that no reader can take it for the text itself.
            put("{\"base64\":");
            putQuoted(Base64.getEncoder().encode(bytes));
            put('}');
        }
    }

    /** Takes JSON text in which every character that JSON forbids is escaped already. */
    private void putJson(byte[] utf8, int from, int to) throws IOException {
        if (terminal) {
            put(TerminalEscaper.escapeJson(new String(utf8, from, to - from, UTF_8)));
        } else {
            put(utf8, from, to);
        }
    }

    private void putQuoted(byte[] utf8) throws IOException {
        put('"');
        int plainFrom = 0;
        for (int i = 0; i < utf8.length; i++) {
            int b = utf8[i] & 0xFF;
            if (b < ' ' || b == '"' || b == '\\') {
                putJson(utf8, plainFrom, i);
                put(escape(b));
                plainFrom = i + 1;
            }
        }
        putJson(utf8, plainFrom, utf8.length);
        put('"');
    }

    private static String escape(int b) {
        return switch (b) {
            case '"' -> "\\\"";
            case '\\' -> "\\\\";
            case '\n' -> "\\n";
            case '\r' -> "\\r";
            case '\t' -> "\\t";
            default -> (b < 0x10 ? "\\u000" : "\\u00") + Integer.toHexString(b);
        };
    }

    private void put(String text) throws IOException {
        put(text.getBytes(UTF_8));
    }

    private void put(char ascii) throws IOException {
        if (used == buffer.length) {
            flush();
        }
        buffer[used++] = (byte) ascii;
    }

    private void put(byte[] bytes) throws IOException {
        put(bytes, 0, bytes.length);
    }

    private void put(byte[] bytes, int from, int to) throws IOException {
        int length = to - from;
        if (length > buffer.length - used) {
            flush();
        }
        if (length > buffer.length) {
            console.out().write(bytes, from, length);
        } else {
            System.arraycopy(bytes, from, buffer, used, length);
            used += length;
        }
    }
}
