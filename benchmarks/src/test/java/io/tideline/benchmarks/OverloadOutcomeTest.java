package io.tideline.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;

class OverloadOutcomeTest {
    private static final List<Long> LEVEL = List.of(60L, 100L, 130L, 110L, 120L, 125L);

    @Test
    void slowedClientsAndLevelMemoryPass() {
        assertThat(new OverloadOutcome(200, 100, LEVEL, ClusterChangeCounts.NO_CHANGE).faults())
                .isEmpty();
    }

    @Test
    void growingMemoryFails() {
        assertThat(new OverloadOutcome(200, 100, List.of(100L, 113L, 126L), ClusterChangeCounts.NO_CHANGE).faults())
                .containsExactly("Memory kept growing.");
    }

    @Test
    void anElectionFails() {
        assertThat(new OverloadOutcome(200, 100, LEVEL, new ClusterChangeCounts(2, 6, 0, 0)).faults())
                .singleElement()
                .asString()
                .contains("fenced");
    }

    @Test
    void aClusterThatKeptUpProvesNothing() {
        assertThat(new OverloadOutcome(200, 199, LEVEL, ClusterChangeCounts.NO_CHANGE).faults())
                .singleElement()
                .asString()
                .contains("not overloaded");
    }
}
