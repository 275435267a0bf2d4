package io.tideline.cli.mirror;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class MirrorTextTest {
    @Test
    void nameFromTheSourceNeitherCommandsTheTerminalNorStartsALine() {
        assertThat(MirrorText.section("Problems:", List.of("Group 'a\033[2J\nPromoted' waits.")))
                .isEqualTo("\n\nProblems:\n  Group 'a?[2J?Promoted' waits.");
    }

    @Test
    void jsonEscapesEveryControlCharacterAndKeepsTheName() {
        String name = "é\033\177\233" + Character.toString(0x202e) + Character.toString(0xe0001);
        JsonObject json = MirrorJson.created("move", List.of(name));

        assertThat(MirrorJson.text(json)).contains("é\\u001b\\u007f\\u009b\\u202e\\udb40\\udc01");
        assertThat(JsonParser.parseString(MirrorJson.text(json))).isEqualTo(json);
    }

    @Test
    void copyThatIsBehindIsNotCalledIdenticalOutright() {
        var behind = new Verification(Map.of(), List.of("The copy was 9 records behind."), 0);

        assertThat(MirrorText.of(behind))
                .startsWith("Identical as far as copied.")
                .endsWith("9 records behind.");
        assertThat(MirrorJson.of(behind).get("complete").getAsBoolean()).isFalse();
        assertThat(MirrorText.of(new Verification(Map.of(), List.of(), 0))).startsWith("Identical.");
    }

    @Test
    void copyWithUncheckedRecordsIsNotCalledIdentical() {
        var doubtful = new Verification(Map.of(), List.of(), 3);

        assertThat(MirrorText.of(doubtful))
                .startsWith("No difference found.")
                .contains("3 records that one side lacks");
        assertThat(MirrorJson.of(doubtful).get("complete").getAsBoolean()).isFalse();
    }
}
