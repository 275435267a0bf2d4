package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.Header;
import io.tideline.client.ProducerRecord;
import io.tideline.model.PartitionName;
import io.tideline.record.RecordHeader;
import io.tideline.testkit.console.Console;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.PrintStream;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordFormatsTest {
    private final ByteArrayOutputStream warnings = new ByteArrayOutputStream();
    private Set<Console.Channel> terminals = Set.of();

    @Test
    void jsonHasTheDocumentedFields() throws IOException {
        var record = stored(null, bytes("é \"q\"\n"), new Header("h", bytes("1")), new Header("h", null));
        assertThat(print(record, true, false)).asString(UTF_8).isEqualTo("""
                {"topic":"t","partition":2,"offset":7,"timestamp":99,"key":null,"value":"é \\"q\\"\\n",\
                "headers":[{"key":"h","value":"1"},{"key":"h","value":null}]}
                """);
    }

    @Test
    void anyTextComesBackFromJson() throws Exception {
        int[] codePoints = IntStream.concat(IntStream.range(0, 0x300), IntStream.of(0x2028, 0xFEFF, 0x1F30A))
                .toArray();
        byte[] text = bytes(new String(codePoints, 0, codePoints.length));
        assertRoundTrip(stored(new byte[0], text, new Header("潮", text)), false);
        assertRoundTrip(stored(text, null), false);
    }

    @Test
    void anyBytesComeBackFromJsonWithBase64() throws Exception {
        byte[] noise = new byte[300_000];
        new Random(3).nextBytes(noise);
        var record = stored(noise, noise, new Header("name", noise));
        assertRoundTrip(record, true);
        assertThat(print(record, true, true)).asString(UTF_8).contains("[{\"key\":\"bmFtZQ==\"");
    }

    @Test
    void anyBytesComeBackFromJsonWithNoFlag() throws Exception {
        byte[] notText = {'a', (byte) 0xFF};
        byte[] surrogate = {(byte) 0xED, (byte) 0xA0, (byte) 0x80};
        byte[] lookalike = bytes("{\"base64\":\"Yf8=\"}");
        var record = stored(
                surrogate,
                notText,
                new Header("h", notText),
                new Header("h", new byte[0]),
                new Header("h", null),
                new Header("", lookalike),
                new Header("\uFFFD", bytes("\uFFFD")),
                Header.ofKeyBytes(notText, surrogate));

        assertRoundTrip(record, false);
        assertRoundTrip(record, true);
        assertThat(print(record, true, false)).asString(UTF_8).contains("\"value\":{\"base64\":\"Yf8=\"},\"headers\"");
        assertThat(warnings.size()).isZero();
    }

    @Test
    void textIsTheValueAndANewline() throws IOException {
        assertThat(print(stored(bytes("k"), new byte[] {(byte) 0xFF, 0}), false, false))
                .containsExactly(0xFF, 0, '\n');
        assertThat(print(stored(bytes("k"), null), false, false)).containsExactly('\n');
        assertThat(print(stored(null, bytes("hi")), false, true)).isEqualTo(bytes("aGk=\n"));
    }

    @Test
    void aTerminalGetsTextAsItIsAndNoControlCharacters() throws IOException {
        var record = stored(null, bytes("潮\té\r\n\u001b[2J\u009b\r"));
        terminals = Set.of(Console.Channel.OUT);

        assertThat(print(record, false, false)).asString(UTF_8).isEqualTo("潮\té\r\n\\x1b[2J\\xc2\\x9b\\x0d\n");
        assertThat(print(record, true, false)).asString(UTF_8).contains("\"潮\\té\\r\\n\\u001b[2J\\u009b\\r\"");
    }

    @Test
    void theKeyEndsAtTheFirstDelimiter() throws BadLineException {
        var parser = new TextLineParser("t", bytes("::"), false);
        assertThat(parser.parse(bytes("a:b::c::d")).key()).isEqualTo(bytes("a:b"));
        assertThat(parser.parse(bytes("a:b::c::d")).value()).isEqualTo(bytes("c::d"));
        assertThat(parser.parse(bytes("::v")).key()).isEmpty();
        assertThat(parser.parse(bytes("plain")).key()).isNull();
    }

    @Test
    void badBase64IsRefused() {
        assertThatThrownBy(() -> new TextLineParser("t", null, true).parse(bytes("not base64!")))
                .hasMessageContaining("value that is not base64");
    }

    @Test
    void blankJsonLinesHoldNoRecord() throws BadLineException {
        assertThat(new JsonLineParser("t", false).parse(bytes(" \r"))).isNull();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            hello                                    | JSON object
            ["v"]                                    | not a JSON object
            {"value":"v"                             | not one complete JSON object
            {"value":"v"} {"value":"w"}              | not one complete JSON object
            {'value':'v'}                            | not one complete JSON object
            {"key":"k"}                              | has no "value"
            {"vaule":"v"}                            | unknown field "vaule"
            {"value":"v","value":"w"}                | "value" twice
            {"value":{"a":1}}                        | neither a string nor null
            {"value":{}}                             | neither a string nor null
            {"value":{"base64":"YQ==","a":1}}        | neither a string nor null
            {"value":{"base64":null}}                | neither a string nor null
            {"value":{"base64":"a b"}}               | value that is not base64
            {"value":"\\ud800"}                      | near $.value
            {"value":"v","timestamp":1.5}            | timestamp that is not a whole number
            {"value":"v","partition":4294967296}     | partition that is not a whole number
            {"value":"v","headers":{"a":"b"}}        | not a list
            {"value":"v","headers":[{"value":"b"}]}  | key is missing
            """)
    void aBadJsonLineIsRefusedWithItsFault(String line, String fault) {
        assertThatThrownBy(() -> new JsonLineParser("t", false).parse(bytes(line)))
                .isInstanceOf(BadLineException.class)
                .hasMessageContaining(fault);
    }

    private void assertRoundTrip(StoredRecord record, boolean base64) throws Exception {
        ProducerRecord parsed = new JsonLineParser("copy", base64).parse(print(record, true, base64));
        assertThat(parsed.topic()).isEqualTo("copy");
        assertThat(parsed.key()).isEqualTo(record.key());
        assertThat(parsed.value()).isEqualTo(record.value());
        assertThat(parsed.headers())
                .map(header -> RecordHeader.of(header.keyBytes(), header.value()))
                .isEqualTo(record.headers());
        assertThat(parsed.partition()).hasValue(2);
        assertThat(parsed.timestamp()).hasValue(99);
    }

    private byte[] print(StoredRecord record, boolean json, boolean base64) throws IOException {
        var out = new ByteArrayOutputStream();
        var console = new Console(
                InputStream.nullInputStream(), out, new PrintStream(warnings, true, UTF_8), Map.of(), terminals);
        var writer = new RecordWriter(console, json, base64);
        writer.write(record);
        writer.flush();
        return out.toByteArray();
    }

    private static StoredRecord stored(byte[] key, byte[] value, Header... headers) {
        return new StoredRecord(
                new PartitionName("t", 2),
                7,
                99,
                key,
                value,
                Stream.of(headers)
                        .map(header -> RecordHeader.of(header.keyBytes(), header.value()))
                        .toList());
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }
}
