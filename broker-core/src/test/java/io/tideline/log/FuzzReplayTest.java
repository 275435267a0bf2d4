package io.tideline.log;

import static org.assertj.core.api.Assertions.assertThatCode;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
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
        // Jazzer starts from these.
        Path corpus = Files.createDirectories(Path.of("target/fuzz-corpus", name));
        List<byte[]> inputs = new ArrayList<>(seeds);
        var random = new Random(1);
        for (byte[] seed : seeds) {
            Files.write(corpus.resolve("seed-" + seeds.indexOf(seed)), seed);
            for (int i = 0; i < mutations; i++) {
                byte[] mutated = seed.clone();
                mutated[random.nextInt(mutated.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
                inputs.add(mutated);
            }
        }
        try (Stream<Path> files = Files.list(Path.of("src/test/resources/fuzz"))) {
            for (Path finding : files.filter(
                            file -> file.getFileName().toString().startsWith(name + "-"))
                    .sorted()
                    .toList()) {
                inputs.add(Files.readAllBytes(finding));
            }
        }
        for (byte[] input : inputs) {
            assertThatCode(() -> target.run(input))
                    .as(HexFormat.of().formatHex(input))
                    .doesNotThrowAnyException();
        }
    }
}
