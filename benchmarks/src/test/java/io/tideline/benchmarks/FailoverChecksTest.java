package io.tideline.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.Test;

class FailoverChecksTest {
    @Test
    void aBusyPartitionDoesNotHideAStalledOne() {
        var gaps = new AckGaps(2, 0);
        for (int now = 10; now <= 500; now += 10) {
            gaps.onAck(0, now - 1, now);
        }
        assertThat(gaps.hasFlowedSince(5)).isFalse();

        gaps.onAck(1, 10, 500);
        assertThat(gaps.hasFlowedSince(5)).isTrue();
        assertThat(gaps.takeLongest()).isEqualTo(Duration.ofNanos(500));
    }

    @Test
    void onlyEveryRecordOnceAndInOrderPasses() {
        readBack(0, 1, 2);
        assertThatThrownBy(() -> readBack(0, 1)).hasMessageContaining("record 2");
        assertThatThrownBy(() -> readBack(0, 2)).hasMessageContaining("partition 0");
        assertThatThrownBy(() -> readBack(0, 0, 1, 2)).hasMessageContaining("partition 0");
        assertThatThrownBy(() -> readBack(0, 1, 2, 3)).hasMessageContaining("partition 0");
    }

    private static void readBack(long... numbers) {
        var ledger = new Ledger(1, Map.of(Contender.KAFKA, 3L));
        for (long number : numbers) {
            ledger.accept(0, null, Ledger.value(Contender.KAFKA, number));
        }
        ledger.requireComplete();
    }
}
