package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.client.BatchMetadata;
import io.tideline.model.PartitionName;
import io.tideline.record.RecordHeader;
import io.tideline.testkit.console.Console;
import io.tideline.testkit.console.UsageException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.time.Instant;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RecordFormatParserTest {
    private static final StoredRecord RECORD = new StoredRecord(
            new PartitionName("orders", 2),
            258,
            Instant.parse("2026-03-01T14:05:09.120Z").toEpochMilli(),
            "é".getBytes(UTF_8),
            "paid".getBytes(UTF_8),
            List.of(RecordHeader.of("a", "1".getBytes(UTF_8)), RecordHeader.of("b", null)),
            new BatchMetadata(5, 1_000, 2, "zstd", true, false));

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            %t/%p@%o %k=%v                                | orders/2@258 é=paid
            %T %K %V %H                                   | 6 2 4 2
            %k{hex} %v{base64} %v{base64raw}              | c3a9 cGFpZA== cGFpZA
            %o{hex4} %o{hex16} %o{ascii} %H{bool}         | 2 0102 258 true
            %h{%k=%v{hex}(%V);}                           | a=31(1);b=(0);
            {"h":[%h{{"%k":1}}]}                          | {"h":[{"a":1}{"b":1}]}
            100%% %v%{hex%} 🌊                            | 100% paid{hex} 🌊
            %e %x %y{hex8}                                | 5 1000 02
            %a{compression} %a{compression;number}        | zstd 4
            %a{timestamp-type}%a{transactional-bit;bool}  | 0true
            %d                                            | 1772373909120
            %d{iso}                                       | 2026-03-01T14:05:09.120Z
            %d{strftime[%F %T.%L %z %Z]}                  | 2026-03-01 14:05:09.120 +0000 UTC
            %d{strftime[%a %e %B '%y, %I%p %j %s%%]}      | Sun  1 March '26, 02PM 060 1772373909%
            %d{strftime##[%R]}##}%d{strftime[[[%Y]]]}     | [14:05]}2026
            %d{go[2006-01-02T15:04:05Z07:00]}             | 2026-03-01T14:05:09Z
            %d{go[Mon Jan _2 3:04:05.000PM -0700 MST]}    | Sun Mar  1 2:05:09.120PM +0000 UTC
            %d{go{02.01.2006 05.999}}                     | 01.03.2026 09.12
            """)
    void printsWhatTheDirectivesName(String format, String expected) throws IOException {
        assertThat(print(format, false, RECORD)).asString(UTF_8).isEqualTo(expected);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            >q     | 0000000000000bb8   | 3000
            >Q     | 8000000000000000   | 9223372036854775808
            i.>I   | feffffff2f80000000 | -2/2147483648
            >hcxH$ | ff9c20ff9c         | -100 65436
            bcBs   | 802c806f6b         | -128,128ok
            >i     | 000001             | (too short)
            B$     | 0700               | 7(too long)
            >q     | ''                 | ''
            """)
    void unpacksBinaryIntegers(String layout, String hex, String expected) throws IOException {
        var record = new StoredRecord(null, 0, 0, null, HexFormat.of().parseHex(hex), List.of());

        assertThat(print("%v{unpack[" + layout + "]}", false, record))
                .asString(UTF_8)
                .isEqualTo(expected);
    }

    @Test
    void printsEscapesAndBinaryNumbers() throws IOException {
        assertThat(print("\\t\\r\\n\\\\\\xfF%o{big32}%o{little16}%o{byte}", false, RECORD))
                .asHexString()
                .isEqualTo("090D0A5CFF" + "00000102" + "0201" + "02");
    }

    @Test
    void countsRecordsAndTakesNullsAndAnyTimestamp() throws IOException {
        var bare = new StoredRecord(new PartitionName("t", 0), 0, Long.MAX_VALUE, null, null, List.of());
        assertThat(print("%i:%k%v%h{x}%V %d{strftime[%Y]};", false, RECORD, bare))
                .asString(UTF_8)
                .isEqualTo("1:épaidxx4 2026;2:0 +292278994;");
    }

    @Test
    void escapesARecordsBytesOnlyOnATerminal() throws IOException {
        byte[] bytes = HexFormat.of().parseHex("1b5b324a" + "0d7f" + "c29b" + "ff" + "c3a9090a" + "e282");
        var record = new StoredRecord(null, 0, 0, bytes, bytes, List.of(RecordHeader.of(bytes, bytes)));
        String shown = "\\x1b[2J\\x0d\\x7f\\xc2\\x9b\\xffé\t\n\\xe2\\x82";

        assertThat(print("\\x1b[1m%k%v%h{%k%v}", true, record))
                .asString(UTF_8)
                .isEqualTo("\u001b[1m" + shown.repeat(4));
        assertThat(print("%v", false, record)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '`', textBlock = """
            %k %z                | 4  | the directives are
            🌊 %                 | 3  | the directives are
            a\\q                 | 2  | the escapes are
            a\\                  | 2  | the escapes are
            \\x4                 | 1  | two hex digits
            %v{hx}               | 4  | hex, base64
            %v{hex               | 3  | not closed
            %o{base64}           | 4  | a number can be
            %a                   | 1  | %a needs
            %a{compression;x}    | 16 | a number can be
            %v{unpack[>qz]}      | 13 | letters of unpack
            %v{unpack}           | 10 | goes in brackets
            %h %v                | 1  | a format for each header
            %h{%k{hex}           | 3  | not closed
            %h{%h{%k}}           | 4  | a header has only
            %d{strftime}         | 12 | goes in brackets
            %d{go[[15]}          | 6  | does not end with ]]}
            %d{strftime[%F %Q]}  | 16 | conversions of strftime
            %d{strftime[%]}      | 13 | conversions of strftime
            """)
    void pointsAtTheMistake(String format, int column, String advice) {
        assertThatThrownBy(() -> RecordFormatParser.parse(format))
                .isInstanceOf(UsageException.class)
                .hasMessageContainingAll("at character " + column + ":", advice)
                .hasMessageEndingWith("\n  " + format + "\n  " + " ".repeat(column - 1) + "^");
    }

    private static byte[] print(String format, boolean terminal, StoredRecord... records) throws IOException {
        var out = new ByteArrayOutputStream();
        Set<Console.Channel> terminals = terminal ? Set.of(Console.Channel.OUT) : Set.of();
        var console = new Console(InputStream.nullInputStream(), out, System.err, Map.of(), terminals);
        var writer = new RecordWriter(console, RecordFormatParser.parse(format));
        for (StoredRecord record : records) {
            writer.write(record);
        }
        writer.flush();
        return out.toByteArray();
    }
}
