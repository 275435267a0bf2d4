package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.tideline.testing.FuzzInputs;
import java.io.IOException;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Runs the fuzz targets without Jazzer: on the saved inputs, on their seeds, and on seeded mutations of those. */
class FuzzReplayTest {
    private interface Target {
        void run(byte[] input) throws IOException;
    }

    @Test
    void anyBytesAreRefusedOrReadable() throws IOException {
        replay("BatchFuzzer", BatchFuzzer::fuzzerTestOneInput, BatchFuzzer.seeds(), 300);
    }

    @Test
    void noFileCanStopTheBrokerOrItsTools() throws IOException {
        replay("FileFuzzer", FileFuzzer::fuzzerTestOneInput, FileFuzzer.seeds(), 30);
    }

    private static void replay(String name, Target target, List<byte[]> seeds, int mutations) throws IOException {
        for (byte[] input : FuzzInputs.of(name, seeds, mutations, name + "-*")) {
            assertThatCode(() -> target.run(input))
                    .as(HexFormat.of().formatHex(input))
                    .doesNotThrowAnyException();
        }
    }
}
