package io.tideline.client;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;

class DocsTest {
    @Test
    void theExampleBatchIsWhatTheCodecWrites() throws IOException {
        String page = Files.readString(Path.of(System.getProperty("tideline.root"), "docs", "protocol.md"));
        String hex = page.substring(page.indexOf("```") + 4, page.lastIndexOf("```"))
                .lines()
                .map(line -> line.substring(0, line.indexOf("  ")).replace(" ", ""))
                .collect(Collectors.joining());

        assertThat(ByteBuffer.wrap(HexFormat.of().parseHex(hex))).isEqualTo(TestBatches.of("hi"));
    }
}
