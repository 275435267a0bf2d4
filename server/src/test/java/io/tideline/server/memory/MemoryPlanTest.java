package io.tideline.server.memory;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tideline.server.memory.MemoryPlan.Budget;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class MemoryPlanTest {
    private static final long MIB = 1 << 20;

    @ParameterizedTest
    @CsvSource({"1024, 256", "2048, 512", "8192, 6144", "262144, 6144"})
    void addsUpToLessThanTheMachine(long machineMib, long heapMib) {
        MemoryPlan plan = MemoryPlan.of(machineMib * MIB, heapMib * MIB, 0);

        assertThat(plan.fitsMachine()).isTrue();
        assertThat(plan.heapBytes() + plan.directBytes() + plan.bytesFor(Budget.WARM_DATA))
                .isLessThan(plan.machineBytes());
        assertThat(Stream.of(
                                Budget.PRODUCER_STATE,
                                Budget.GROUP_MEMBERS,
                                Budget.COMMITTED_OFFSETS,
                                Budget.FETCH_SESSIONS,
                                Budget.STREAM_ENTRIES,
                                Budget.LOG_CLEANER)
                        .mapToLong(plan::bytesFor)
                        .sum())
                .isLessThan(plan.heapBytes());
        assertThat(plan.bytesFor(Budget.CLIENT_BUFFERS)
                        + plan.bytesFor(Budget.LARGE_BATCHES)
                        + plan.bytesFor(Budget.MIRROR_FETCHES))
                .isLessThan(plan.directBytes());
    }

    @Test
    void followsTheOperatorsDirectLimitEvenBeyondTheMachine() {
        MemoryPlan plan = MemoryPlan.of(2048 * MIB, 1024 * MIB, 2048 * MIB);

        assertThat(plan.bytesFor(Budget.CLIENT_BUFFERS)).isEqualTo(1280 * MIB);
        assertThat(plan.fitsMachine()).isFalse();
    }

    @Test
    void publishesABudgetsSizeAndUse() {
        var meters = new SimpleMeterRegistry();
        MemoryPlan.of(2048 * MIB, 512 * MIB, 0).register(Budget.PRODUCER_STATE, meters, () -> 7);

        assertThat(Stream.of("tideline.memory.budget.bytes", "tideline.memory.used.bytes"))
                .map(name ->
                        meters.get(name).tag("budget", "producer_state").gauge().value())
                .containsExactly(128.0 * MIB, 7.0);
    }
}
