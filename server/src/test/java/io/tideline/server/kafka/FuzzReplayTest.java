package io.tideline.server.kafka;

import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the fuzz target without Jazzer: on its seeds, on seeded mutations of those, and on the saved inputs. */
class FuzzReplayTest {
    private static final int MUTATIONS_PER_SEED = 8;

    @Test
    void noRequestCausesAFault(@TempDir Path dir) throws Exception {
        try (var cluster = TestCluster.start(dir, 1, Map.of())) {
            RequestFuzzer fuzzer = new RequestFuzzer(cluster);
            for (byte[] input : inputs(fuzzer.seeds())) {
                assertThatCode(() -> fuzzer.run(input))
                        .as(HexFormat.of().formatHex(input))
                        .doesNotThrowAnyException();
            }
        }
    }

    private static List<byte[]> inputs(List<byte[]> seeds) throws IOException {
        // Jazzer starts from these.
        Path corpus = Files.createDirectories(Path.of("target/fuzz-corpus/RequestFuzzer"));
        List<byte[]> inputs = new ArrayList<>(seeds);
        Random random = new Random(1);
        for (byte[] seed : seeds) {
            Files.write(corpus.resolve("seed-" + seeds.indexOf(seed)), seed);
            for (int i = 0; i < MUTATIONS_PER_SEED; i++) {
                byte[] mutated = seed.clone();
                mutated[random.nextInt(mutated.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
                inputs.add(mutated);
            }
        }
        try (Stream<Path> findings = Files.list(Path.of("src/test/resources/fuzz"))) {
            for (Path finding : findings.sorted().toList()) {
                inputs.add(Files.readAllBytes(finding));
            }
        }
        return inputs;
    }
}
