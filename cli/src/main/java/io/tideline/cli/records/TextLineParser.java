package io.tideline.cli.records;

import com.google.common.primitives.Bytes;
import io.tideline.client.ProducerRecord;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The parser of text lines. A line is a value, and with a delimiter the text before its first one is the key. */
final class TextLineParser implements LineParser {
    private final String topic;
    private final byte @Nullable [] delimiter;
    private final boolean base64;

    TextLineParser(String topic, byte @Nullable [] delimiter, boolean base64) {
        this.topic = topic;
        this.delimiter = delimiter;
        this.base64 = base64;
    }

    @Override
    public ProducerRecord parse(byte[] line) throws BadLineException {
        if (delimiter != null) {
            int at = Bytes.indexOf(line, delimiter);
            if (at >= 0) {
                return ProducerRecord.of(
                        topic,
                        decode(Arrays.copyOf(line, at), "key"),
                        decode(Arrays.copyOfRange(line, at + delimiter.length, line.length), "value"));
            }
        }
        return ProducerRecord.of(topic, decode(line, "value"));
    }

    private byte[] decode(byte[] field, String what) throws BadLineException {
        return base64 ? LineParser.decodeBase64(field, what) : field;
    }
}
