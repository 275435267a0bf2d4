package io.tideline.chaos.program;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayInputStream;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ProgramOutputTest {
    @Test
    void aFloodTakesLittleRoomAndItsEndIsKept(@TempDir Path directory) {
        List<String> echoed = new ArrayList<>();
        var output = new ProgramOutput(directory.resolve("program.log"), 16 << 10, echoed::add);
        String flood = "line\n".repeat(50_000) + "x".repeat(100_000) + "\n\033[31mred\033[0m \033[2J end";

        output.drain(new ByteArrayInputStream(flood.getBytes(UTF_8)));

        assertThat(echoed).hasSizeLessThan(1_000).anyMatch(line -> line.startsWith("(More in"));
        assertThat(output.lastLines())
                .hasSize(ProgramOutput.TAIL_LINES)
                .endsWith("x".repeat(ProgramOutput.MAX_LINE_BYTES), "red ?[2J end");
        assertThat(directory.toFile().listFiles()).hasSize(2).allMatch(file -> file.length() <= 16 << 10);
        assertThat(directory.resolve("program.log")).content().endsWith("end");
    }
}
