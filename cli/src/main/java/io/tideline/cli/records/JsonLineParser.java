package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.base.Utf8;
import com.google.gson.Strictness;
import com.google.gson.stream.JsonReader;
import com.google.gson.stream.JsonToken;
import io.tideline.client.Header;
import io.tideline.client.ProducerRecord;
import java.io.IOException;
import java.io.StringReader;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.OptionalLong;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The parser of JSON lines as {@link RecordWriter} writes them. A line's topic and offset are ignored. */
final class JsonLineParser implements LineParser {
    private static final String EXAMPLE = "A line looks like {\"key\":\"k\",\"value\":\"v\"}.";

    private final String topic;
    private final boolean base64;

    JsonLineParser(String topic, boolean base64) {
        this.topic = topic;
        this.base64 = base64;
    }

    @Override
    public @Nullable ProducerRecord parse(byte[] line) throws BadLineException {
        if (!Utf8.isWellFormed(line)) {
            throw new BadLineException("is not UTF-8, as JSON must be. Write other bytes as {\"base64\":\"...\"}.");
        }
        String text = new String(line, UTF_8);
        if (text.isBlank()) {
            return null;
        }
        var json = new JsonReader(new StringReader(text));
        json.setStrictness(Strictness.STRICT);
        try {
            ProducerRecord record = readRecord(json);
            expect(json, JsonToken.END_DOCUMENT, "holds more than one record.");
            return record;
        } catch (IOException e) {
            String where = json.getPath().length() > "$.".length() ? " near " + json.getPath() : "";
            throw new BadLineException("is not one complete JSON object" + where + ". " + EXAMPLE, e);
        }
    }

    private ProducerRecord readRecord(JsonReader json) throws IOException, BadLineException {
        byte[] key = null;
        byte[] value = null;
        List<Header> headers = List.of();
        OptionalLong partition = OptionalLong.empty();
        OptionalLong timestamp = OptionalLong.empty();
        Set<String> seen = new HashSet<>();
        expect(json, JsonToken.BEGIN_OBJECT, "is not a JSON object. " + EXAMPLE);
        for (json.beginObject(); json.hasNext(); ) {
            String field = readNewName(json, seen);
            switch (field) {
                case "key" -> key = readBytes(json, "key");
                case "value" -> value = readBytes(json, "value");
                case "headers" -> headers = readHeaders(json);
                case "partition" -> partition = readNumber(json, field, Integer.MAX_VALUE);
                case "timestamp" -> timestamp = readNumber(json, field, Long.MAX_VALUE);
                case "topic", "offset" -> json.skipValue();
                default ->
                    throw new BadLineException("has the unknown field \"" + field + "\". " + EXAMPLE
                            + " To send each line whole, leave out --format json.");
            }
        }
        json.endObject();
        if (!seen.contains("value")) {
            // Taking a missing value for null would delete the key from a compacted topic.
            throw new BadLineException("has no \"value\". For a null value, write \"value\":null.");
        }
        ProducerRecord record = ProducerRecord.of(topic, key, value).withHeaders(headers);
        record = partition.isPresent() ? record.withPartition((int) partition.getAsLong()) : record;
        return timestamp.isPresent() ? record.withTimestamp(timestamp.getAsLong()) : record;
    }

    private List<Header> readHeaders(JsonReader json) throws IOException, BadLineException {
        String shape = "has \"headers\" that are not a list like [{\"key\":\"k\",\"value\":\"v\"}].";
        List<Header> headers = new ArrayList<>();
        if (skipNull(json)) {
            return headers;
        }
        expect(json, JsonToken.BEGIN_ARRAY, shape);
        for (json.beginArray(); json.hasNext(); json.endObject()) {
            byte[] key = null;
            byte[] value = null;
            Set<String> seen = new HashSet<>();
            expect(json, JsonToken.BEGIN_OBJECT, shape);
            for (json.beginObject(); json.hasNext(); ) {
                switch (readNewName(json, seen)) {
                    case "key" -> key = readBytes(json, "header key");
                    case "value" -> value = readBytes(json, "header value");
                    default -> throw new BadLineException(shape);
                }
            }
            if (key == null) {
                throw new BadLineException("has a header whose key is missing.");
            }
            headers.add(Header.ofKeyBytes(key, value));
        }
        json.endArray();
        return headers;
    }

    private byte @Nullable [] readBytes(JsonReader json, String what) throws IOException, BadLineException {
        if (skipNull(json)) {
            return null;
        }
        if (json.peek() == JsonToken.STRING) {
            byte[] bytes = json.nextString().getBytes(UTF_8);
            return base64 ? LineParser.decodeBase64(bytes, what) : bytes;
        }
        String problem =
                "has a " + what + " that is neither a string nor null nor {\"base64\":\"...\"}. Put it in quotes.";
        expect(json, JsonToken.BEGIN_OBJECT, problem);
        json.beginObject();
        if (!json.hasNext() || !json.nextName().equals("base64")) {
            throw new BadLineException(problem);
        }
        expect(json, JsonToken.STRING, problem);
        byte[] bytes = LineParser.decodeBase64(json.nextString().getBytes(UTF_8), what);
        expect(json, JsonToken.END_OBJECT, problem);
        json.endObject();
        return bytes;
    }

    /** Empty for null, and for -1, which is how Kafka's files and tools say "none". */
    private static OptionalLong readNumber(JsonReader json, String field, long max)
            throws IOException, BadLineException {
        if (skipNull(json)) {
            return OptionalLong.empty();
        }
        String problem = "has a " + field + " that is not a whole number from 0 to " + max + ".";
        expect(json, JsonToken.NUMBER, problem);
        long number;
        try {
            number = new BigDecimal(json.nextString()).longValueExact();
        } catch (ArithmeticException | NumberFormatException e) {
            throw new BadLineException(problem, e);
        }
        if (number < -1 || number > max) {
            throw new BadLineException(problem);
        }
        return number == -1 ? OptionalLong.empty() : OptionalLong.of(number);
    }

    private static String readNewName(JsonReader json, Set<String> seen) throws IOException, BadLineException {
        String name = json.nextName();
        if (!seen.add(name)) {
            throw new BadLineException("has \"" + name + "\" twice.");
        }
        return name;
    }

    private static boolean skipNull(JsonReader json) throws IOException {
        boolean isNull = json.peek() == JsonToken.NULL;
        if (isNull) {
            json.nextNull();
        }
        return isNull;
    }

    private static void expect(JsonReader json, JsonToken token, String problem) throws IOException, BadLineException {
        if (json.peek() != token) {
            throw new BadLineException(problem);
        }
    }
}
