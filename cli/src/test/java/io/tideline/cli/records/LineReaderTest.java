package io.tideline.cli.records;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LineReaderTest {
    private static final String MARK = "\u00EF\u00BB\u00BF";

    @Test
    void keepsEmptyLinesSpacesAndALastLineWithoutNewline() throws Exception {
        assertThat(linesOf("a\n\n b \nlast")).containsExactly("a", "", " b ", "last");
        assertThat(linesOf("\n")).containsExactly("");
        assertThat(linesOf("")).isEmpty();
    }

    @Test
    void readsAFileSavedOnWindowsLikeAnyOther() throws Exception {
        assertThat(linesOf(MARK + "a\r\n\r\nb\nc\r")).containsExactly("a", "", "b", "c");
        assertThat(linesOf(MARK)).isEmpty();
    }

    @Test
    void returnsAndMarksAreDataUnlessTheFirstLineHasThem() throws Exception {
        assertThat(linesOf("a\nb\r\n" + MARK + "c\n")).containsExactly("a", "b\r", MARK + "c");
    }

    @Test
    void rawChangesNothing() throws Exception {
        assertThat(drain(new LineReader(streamOf(MARK + "a\r\nb\r\n"), true))).containsExactly(MARK + "a\r", "b\r");
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-16LE", "UTF-16BE"})
    void refusesUtf16AndSaysHowToConvertIt(String encoding) {
        for (String text : List.of("one\r\ntwo", "潮\n線")) {
            assertThatThrownBy(() -> linesOf(new String(("\uFEFF" + text).getBytes(encoding), ISO_8859_1)))
                    .isInstanceOf(BadLineException.class)
                    .hasMessageContaining("iconv");
        }
    }

    @Test
    void binaryDataThatOnlyStartsLikeUtf16PassesThrough() throws Exception {
        assertThat(linesOf("\u00FF\u00FE\0bin\nb\n")).containsExactly("\u00FF\u00FE\0bin", "b");
    }

    @Test
    void handsOverALineWithoutWaitingForTheNext() throws Exception {
        InputStream stillOpen = new SequenceInputStream(streamOf("a\n"), endless(() -> {
            throw new AssertionError("read past the line");
        }));
        assertThat(new LineReader(stillOpen, false).next()).containsExactly('a');
    }

    @Test
    void refusesAnEndlessLineByItsNumber() throws Exception {
        var reader = new LineReader(new SequenceInputStream(streamOf("a\n"), endless(() -> {})), false);
        reader.next();
        assertThatThrownBy(reader::next).hasMessageContaining("longer than 64 MiB");
        assertThat(reader.lineNumber()).isEqualTo(2);
    }

    @Test
    void linesOfAnyLengthSurviveTheBufferBeingRefilled() throws Exception {
        var random = new Random(7);
        List<String> lines = new ArrayList<>();
        for (int i = 0; i < 300; i++) {
            lines.add(String.valueOf((char) (0x20 + i % 0xC0)).repeat(random.nextInt(1 << random.nextInt(21))));
        }
        assertThat(linesOf(String.join("\n", lines) + "\n")).isEqualTo(lines);
    }

    private static List<String> linesOf(String latin1) throws IOException, BadLineException {
        return drain(new LineReader(streamOf(latin1), false));
    }

    private static List<String> drain(LineReader reader) throws IOException, BadLineException {
        List<String> lines = new ArrayList<>();
        for (byte[] line = reader.next(); line != null; line = reader.next()) {
            lines.add(new String(line, ISO_8859_1));
        }
        return lines;
    }

    private static InputStream streamOf(String latin1) {
        return new ByteArrayInputStream(latin1.getBytes(ISO_8859_1));
    }

    private static InputStream endless(Runnable onRead) {
        return new InputStream() {
            @Override
            public int read() {
                onRead.run();
                return 'x';
            }

            @Override
            public int read(byte[] target, int from, int length) {
                Arrays.fill(target, from, from + length, (byte) read());
                return length;
            }
        };
    }
}
