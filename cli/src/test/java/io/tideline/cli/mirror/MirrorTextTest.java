package io.tideline.cli.mirror;

import static org.assertj.core.api.Assertions.assertThat;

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
    void copyThatIsBehindIsNotCalledIdenticalOutright() {
        var behind = new Verification(Map.of(), List.of("The copy was 9 records behind."));

        assertThat(MirrorText.of(behind))
                .startsWith("Identical as far as copied.")
                .endsWith("9 records behind.");
        assertThat(MirrorJson.of(behind).get("complete").getAsBoolean()).isFalse();
        assertThat(MirrorText.of(new Verification(Map.of(), List.of()))).startsWith("Identical.");
    }
}
