package io.tideline.testkit.process;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SettingsFileTest {
    private static final Map<String, String> EXPECTED = Map.of("broker.id", "1", "log.dirs", "/données/a b");

    @TempDir
    Path directory;

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "UTF-16LE", "UTF-16BE"})
    void readsAFileSavedOnWindows(String encoding) throws IOException {
        assertThat(read("\uFEFFbroker.id=1\r\n# note\r\n\r\nlog.dirs=/données/a b", encoding))
                .isEqualTo(EXPECTED);
    }

    @ParameterizedTest
    @ValueSource(strings = {"UTF-8", "ISO-8859-1"})
    void ignoresStraySpacesAndTakesTheLastOfTwoValues(String encoding) throws IOException {
        assertThat(read("broker.id=9\n\t broker.id =\u00A01 \n\u00A0# note\nlog.dirs : /données/a b\t\n", encoding))
                .isEqualTo(EXPECTED);
    }

    @Test
    void readsWhatItWrote() throws IOException {
        Map<String, String> settings = Map.of("log.dirs", "C:\\users\\潮 #1=x\nmore");
        SettingsFile.write(directory.resolve("file"), "A comment.", settings);
        assertThat(SettingsFile.read(directory.resolve("file"))).isEqualTo(settings);
    }

    @Test
    void namesTheFileThatItCannotRead() {
        assertThatThrownBy(() -> read("broker.id=1", "UTF-16LE")).hasMessageContainingAll("file", "UTF-8");
        assertThatThrownBy(() -> read("log.dirs=C:\\users", "UTF-8")).hasMessageContaining("backslash");
        assertThatThrownBy(() -> SettingsFile.read(directory)).hasMessageContaining("is a directory");
    }

    private Map<String, String> read(String text, String encoding) throws IOException {
        return SettingsFile.read(Files.write(directory.resolve("file"), text.getBytes(encoding)));
    }
}
