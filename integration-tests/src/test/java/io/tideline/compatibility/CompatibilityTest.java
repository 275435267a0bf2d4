package io.tideline.compatibility;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.testing.Prerequisites;
import java.io.IOException;
import java.nio.file.Files;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class CompatibilityTest {
    private static final String BASELINES = "integration-tests/src/test/resources/released/";
    private static final String CANDIDATES = "integration-tests/target/released/";

    @ParameterizedTest
    @EnumSource
    void whatWasReleasedStillHolds(Surface surface) throws Exception {
        Set<String> current = surface.current();
        Files.write(
                Files.createDirectories(Prerequisites.projectRoot().resolve(CANDIDATES))
                        .resolve(surface.fileName()),
                current);

        check(surface, released(surface), current);
    }

    @ParameterizedTest
    @EnumSource
    void lossIsNamedAndAdditionIsAllowed(Surface surface) throws Exception {
        Set<String> current = surface.current();
        String fact = current.iterator().next();
        Set<String> earlier = new HashSet<>(current);

        earlier.remove(fact);
        check(surface, earlier, current);

        earlier.add(fact + "2");
        assertThatThrownBy(() -> check(surface, earlier, current))
                .hasMessageContainingAll("removed or changed: " + fact + "2", BASELINES + surface.fileName());
    }

    private static Set<String> released(Surface surface) throws IOException {
        List<String> facts = Files.readAllLines(Prerequisites.projectRoot().resolve(BASELINES + surface.fileName()));
        assertThat(facts).as(surface.fileName()).isNotEmpty();
        return Set.copyOf(facts);
    }

    private static void check(Surface surface, Set<String> released, Set<String> current) {
        List<String> breaks = new Baseline(released).breaksIn(current);
        if (!breaks.isEmpty()) {
            throw new AssertionError("""
                    This breaks what the last release offered, which %s lists:
                    %sKeep the old form, and add the new one beside it. %s lists what this version offers. \
                    A release copies that over the baseline, to take in the additions: see docs/compatibility.md.""".formatted(
                            BASELINES + surface.fileName(),
                            String.join("\n", breaks).indent(2),
                            CANDIDATES + surface.fileName()));
        }
    }
}
