package io.tideline.cli.console;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class ByteCountsTest {
    @Test
    void amountsAreReadAsPeopleWriteThem() {
        assertThat(ByteCounts.parse("50MB")).isEqualTo(50_000_000);
        assertThat(ByteCounts.parse("64 KiB/s")).isEqualTo(65_536);
        assertThat(ByteCounts.parse("70000")).isEqualTo(70_000);
        assertThat(ByteCounts.format(1_240_000)).isEqualTo("1.2 MB");
    }
}
