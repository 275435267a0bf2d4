package io.tideline.testing;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.TreeSet;

/** The inputs on which a test runs a fuzz target without Jazzer. */
public final class FuzzInputs {
    private FuzzInputs() {}

    /** Returns the seeds, seeded mutations of each, and the saved inputs whose names match a glob. It also writes the seeds where Jazzer starts from them. */
    public static List<byte[]> of(String target, List<byte[]> seeds, int mutationsPerSeed, String saved)
            throws IOException {
        Path corpus = Files.createDirectories(Path.of("target/fuzz-corpus", target));
        List<byte[]> inputs = new ArrayList<>(seeds);
        var random = new Random(1);
        for (byte[] seed : seeds) {
            Files.write(corpus.resolve("seed-" + seeds.indexOf(seed)), seed);
            for (int i = 0; i < mutationsPerSeed; i++) {
                byte[] mutated = seed.clone();
                mutated[random.nextInt(mutated.length)] ^= (byte) (1 << random.nextInt(Byte.SIZE));
                inputs.add(mutated);
            }
        }
        Set<Path> findings = new TreeSet<>();
        try (var files = Files.newDirectoryStream(Path.of("src/test/resources/fuzz"), saved)) {
            files.forEach(findings::add);
        }
        for (Path finding : findings) {
            inputs.add(Files.readAllBytes(finding));
        }
        return inputs;
    }
}
