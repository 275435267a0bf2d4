package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.CharMatcher;
import io.tideline.cli.records.RecordFormat.Part;
import io.tideline.client.BatchMetadata;
import io.tideline.record.Compression;
import io.tideline.record.RecordHeader;
import io.tideline.testkit.console.UsageException;
import java.io.ByteArrayOutputStream;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.LongFunction;
import java.util.function.ToLongFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** The parser of the format strings of {@code consume -f}, whose directives are those of {@code rpk topic consume}. */
final class RecordFormatParser {
    private static final byte[] EMPTY = {};

    private final String text;
    private int at;

    private RecordFormatParser(String text) {
        this.text = text;
    }

    /** @throws UsageException if the text is not a format, with a mark under the place */
    static RecordFormat parse(String text) {
        var parser = new RecordFormatParser(text);
        if (text.isEmpty()) {
            throw new UsageException("-f needs a format, such as '%k %v\\n'.");
        }
        return parser.format(false);
    }

    /** Reads to the end of the text or, inside {@code %h}, to the brace that closes it. */
    private RecordFormat format(boolean inHeader) {
        List<Part> parts = new ArrayList<>();
        var literal = new ByteArrayOutputStream();
        int openBraces = 0;
        while (at < text.length() && !(inHeader && openBraces == 0 && text.charAt(at) == '}')) {
            int start = at;
            int next = take();
            if (next == '\\') {
                literal.write(escape(start));
            } else if (next != '%') {
                openBraces += next == '{' ? 1 : next == '}' ? -1 : 0;
                literal.writeBytes(Character.toString(next).getBytes(UTF_8));
            } else if (skip("%") || skip("{") || skip("}")) {
                literal.write(text.charAt(at - 1));
            } else {
                moveLiteral(literal, parts);
                parts.add(directive(start, inHeader));
            }
        }
        moveLiteral(literal, parts);
        return new RecordFormat(List.copyOf(parts));
    }

    private static void moveLiteral(ByteArrayOutputStream literal, List<Part> parts) {
        byte[] bytes = literal.toByteArray();
        literal.reset();
        if (bytes.length > 0) {
            parts.add((record, ordinal, out) -> out.literal(bytes));
        }
    }

    private int escape(int start) {
        return switch (take()) {
            case 'n' -> '\n';
            case 't' -> '\t';
            case 'r' -> '\r';
            case '\\' -> '\\';
            case 'x' -> {
                int high = take();
                int low = take();
                if (!HexFormat.isHexDigit(high) || !HexFormat.isHexDigit(low)) {
                    throw error(start, "\\x needs two hex digits");
                }
                yield HexFormat.fromHexDigit(high) << 4 | HexFormat.fromHexDigit(low);
            }
            default -> throw error(start, "the escapes are \\n, \\t, \\r, \\\\ and \\xNN");
        };
    }

    private Part directive(int start, boolean inHeader) {
        int letter = take();
        if (inHeader && "kKvV".indexOf(letter) < 0) {
            throw error(start, "a header has only %k, %K, %v and %V");
        }
        return switch (letter) {
            case 't' -> bytes(RecordFormatParser::topic);
            case 'k' -> bytes(record -> orEmpty(record.key()));
            case 'v' -> bytes(record -> orEmpty(record.value()));
            case 'T' -> number(record -> topic(record).length);
            case 'K' -> number(record -> orEmpty(record.key()).length);
            case 'V' -> number(record -> orEmpty(record.value()).length);
            case 'H' -> number(record -> record.headers().size());
            case 'p' ->
                number(record ->
                        record.partition() == null ? -1 : record.partition().partition());
            case 'o' -> number(StoredRecord::offset);
            case 'e' -> number(record -> batchOf(record).leaderEpoch());
            case 'x' -> number(record -> batchOf(record).producerId());
            case 'y' -> number(record -> batchOf(record).producerEpoch());
            case 'a' -> attribute(start);
            case 'd' -> timestamp();
            case 'h' -> headers(start);
            case 'i' -> {
                LongFunction<byte[]> encoding = numberEncoding();
                yield (record, ordinal, out) -> out.field(encoding.apply(ordinal));
            }
            default ->
                throw error(
                        start,
                        "the directives are %t %k %v %h %p %o %d %i %e %x %y %a %T %K %V %H, and %% is a percent sign");
        };
    }

    private Part headers(int start) {
        if (!skip("{")) {
            throw error(start, "%h needs a format for each header, as in %h{%k=%v }");
        }
        RecordFormat each = format(true);
        if (!skip("}")) {
            throw error(start + 2, "this brace is not closed");
        }
        return (record, ordinal, out) -> {
            for (RecordHeader header : record.headers()) {
                each.print(new StoredRecord(null, 0, 0, header.keyBytes(), header.valueBytes(), List.of()), 0, out);
            }
        };
    }

    private Part attribute(int start) {
        if (skip("{compression}")) {
            return (record, ordinal, out) ->
                    out.field(batchOf(record).compression().getBytes(UTF_8));
        }
        int from = at + 1;
        String modifier = modifier("");
        int semicolon = modifier.indexOf(';');
        ToLongFunction<BatchMetadata> value = switch (semicolon < 0 ? modifier : modifier.substring(0, semicolon)) {
            case "compression" ->
                batch -> Compression.valueOf(batch.compression().toUpperCase(Locale.ROOT))
                        .id();
            case "timestamp-type" -> batch -> batch.logAppendTime() ? 1 : 0;
            case "transactional-bit" -> batch -> batch.transactional() ? 1 : 0;
            default -> throw error(start, "%a needs {compression}, {timestamp-type} or {transactional-bit}");
        };
        LongFunction<byte[]> encoding =
                numberEncoding(semicolon < 0 ? "ascii" : modifier.substring(semicolon + 1), from + semicolon + 1);
        return (record, ordinal, out) -> out.field(encoding.apply(value.applyAsLong(batchOf(record))));
    }

    private Part bytes(Function<StoredRecord, byte[]> field) {
        UnaryOperator<byte[]> encoding =
                skip("{unpack") ? layout("%v{unpack[>q]}", this::unpacking)::apply : bytesEncoding();
        return (record, ordinal, out) -> out.field(encoding.apply(field.apply(record)));
    }

    private UnpackLayout unpacking(String letters, int from) {
        int unknown = CharMatcher.noneOf(UnpackLayout.LETTERS).indexIn(letters);
        if (unknown >= 0 || letters.isEmpty()) {
            throw error(from + Math.max(0, unknown), "the letters of unpack are " + UnpackLayout.LETTERS);
        }
        return new UnpackLayout(letters);
    }

    private UnaryOperator<byte[]> bytesEncoding() {
        int start = at + 1;
        return switch (modifier("raw")) {
            case "raw" -> bytes -> bytes;
            case "hex" -> bytes -> HexFormat.of().formatHex(bytes).getBytes(UTF_8);
            case "base64" -> Base64.getEncoder()::encode;
            case "base64raw" -> Base64.getEncoder().withoutPadding()::encode;
            default -> throw error(start, "bytes can be printed as hex, base64, base64raw or unpack[...]");
        };
    }

    private Part number(ToLongFunction<StoredRecord> field) {
        LongFunction<byte[]> encoding = numberEncoding();
        return (record, ordinal, out) -> out.field(encoding.apply(field.applyAsLong(record)));
    }

    private LongFunction<byte[]> numberEncoding() {
        int start = at + 1;
        return numberEncoding(modifier("ascii"), start);
    }

    private LongFunction<byte[]> numberEncoding(String name, int start) {
        return switch (name) {
            case "ascii", "number" -> number -> Long.toString(number).getBytes(UTF_8);
            case "bool" -> number -> Boolean.toString(number != 0).getBytes(UTF_8);
            case "byte" -> binary(8, true);
            case "big8", "big16", "big32", "big64" -> binary(bitsOf(name), true);
            case "little8", "little16", "little32", "little64" -> binary(bitsOf(name), false);
            case "hex4", "hex8", "hex16", "hex32", "hex64" -> {
                int digits = bitsOf(name) / 4;
                yield number -> HexFormat.of().toHexDigits(number, digits).getBytes(UTF_8);
            }
            default ->
                throw error(
                        start,
                        "a number can be printed as ascii, bool, byte, hex4 to hex64, big8 to big64 or little8 to"
                                + " little64, and a time also as iso, strftime[...] or go[...]");
        };
    }

    private static int bitsOf(String modifier) {
        return Integer.parseInt(modifier.replaceAll("\\D", ""));
    }

    private static LongFunction<byte[]> binary(int bits, boolean bigEndian) {
        return number -> {
            byte[] bytes = new byte[bits / 8];
            for (int i = 0; i < bytes.length; i++) {
                bytes[bigEndian ? bytes.length - 1 - i : i] = (byte) (number >>> (8 * i));
            }
            return bytes;
        };
    }

    private Part timestamp() {
        DateTimeFormatter layout;
        if (skip("{iso}")) {
            layout = TimeLayouts.ISO;
        } else if (skip("{strftime")) {
            layout = timeLayout(TimeLayouts::ofStrftime);
        } else if (skip("{go")) {
            layout = timeLayout(TimeLayouts::ofGo);
        } else {
            return number(StoredRecord::timestamp);
        }
        return (record, ordinal, out) -> out.field(
                layout.format(Instant.ofEpochMilli(record.timestamp())).getBytes(UTF_8));
    }

    private DateTimeFormatter timeLayout(Function<String, DateTimeFormatter> syntax) {
        return layout(
                "%d{strftime[%F %T]}",
                (pattern, from) -> {
                    try {
                        return syntax.apply(pattern);
                    } catch (TimeLayouts.UnknownConversionException e) {
                        throw error(from + e.index, "the conversions of strftime are " + TimeLayouts.conversions());
                    }
                });
    }

    /**
     * Reads a layout between equal runs of brackets, braces or hashes, which let it hold any of those itself.
     *
     * @param syntax takes the layout, and its index in the format
     */
    private <T> T layout(String example, BiFunction<String, Integer, T> syntax) {
        int start = at;
        int kind = "[{#".indexOf(take());
        if (kind < 0) {
            throw error(start, "a layout goes in brackets, as in " + example);
        }
        var closing = new StringBuilder();
        do {
            closing.append("]}#".charAt(kind));
        } while (skip(text.substring(start, start + 1)));
        int from = at;
        int to = text.indexOf(closing + "}", from);
        if (to < 0) {
            throw error(start, "this layout does not end with " + closing + "}");
        }
        at = to + closing.length() + 1;
        return syntax.apply(text.substring(from, to), from);
    }

    private String modifier(String byDefault) {
        if (!skip("{")) {
            return byDefault;
        }
        int end = text.indexOf('}', at);
        if (end < 0) {
            throw error(at - 1, "this brace is not closed");
        }
        String name = text.substring(at, end);
        at = end + 1;
        return name;
    }

    /** Returns the next code point, or -1 at the end. */
    private int take() {
        if (at == text.length()) {
            return -1;
        }
        int next = text.codePointAt(at);
        at += Character.charCount(next);
        return next;
    }

    private boolean skip(String expected) {
        boolean found = text.startsWith(expected, at);
        at += found ? expected.length() : 0;
        return found;
    }

    private UsageException error(int index, String advice) {
        int column = text.codePointCount(0, index);
        return new UsageException("Invalid value for option '-f' at character %d: %s.\n  %s\n  %s^"
                .formatted(column + 1, advice, text.replaceAll("\\p{Cntrl}", " "), " ".repeat(column)));
    }

    private static BatchMetadata batchOf(StoredRecord record) {
        return Objects.requireNonNull(record.batch());
    }

    private static byte[] topic(StoredRecord record) {
        return record.partition() == null ? EMPTY : record.partition().topic().getBytes(UTF_8);
    }

    private static byte[] orEmpty(byte @Nullable [] bytes) {
        return bytes == null ? EMPTY : bytes;
    }
}
