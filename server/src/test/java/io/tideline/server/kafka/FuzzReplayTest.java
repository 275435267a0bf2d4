package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.tideline.testing.FuzzInputs;
import java.nio.file.Path;
import java.util.HexFormat;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the fuzz target without Jazzer: on its seeds, on seeded mutations of those, and on the saved inputs. */
class FuzzReplayTest {
    private static final int MUTATIONS_PER_SEED = 8;

    @Test
    void noRequestCausesAFault(@TempDir Path dir) throws Exception {
        try (var cluster = TestCluster.start(dir, 1, Map.of())) {
            RequestFuzzer fuzzer = new RequestFuzzer(cluster);
            for (byte[] input : FuzzInputs.of("RequestFuzzer", fuzzer.seeds(), MUTATIONS_PER_SEED, "*")) {
                assertThatCode(() -> fuzzer.run(input))
                        .as(HexFormat.of().formatHex(input))
                        .doesNotThrowAnyException();
            }
        }
    }
}
