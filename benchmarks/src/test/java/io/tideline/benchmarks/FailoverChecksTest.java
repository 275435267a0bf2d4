package io.tideline.benchmarks;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.tideline.chaos.history.RecordChecker;
import java.time.Duration;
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
        assertThatThrownBy(() -> readBack(0, 1)).hasMessageContaining(missing(2));
        assertThatThrownBy(() -> readBack(0, 2)).hasMessageContaining(missing(1));
        assertThatThrownBy(() -> readBack(0, 2, 1)).hasMessageContaining("partition 0");
        assertThatThrownBy(() -> readBack(0, 0, 1, 2)).hasMessageContaining("partition 0");
        assertThatThrownBy(() -> readBack(0, 1, 2, 3)).hasMessageContaining("partition 0");
    }

    private static void readBack(long... numbers) {
        long[] written = {3, 0};
        var checker = new RecordChecker(1, written.length);
        for (long number : numbers) {
            PacedWriter.checkedBy(checker, 1, written).accept(0, null, PacedWriter.value(0, number));
        }
        checker.requireExactly(written);
    }

    private static String missing(long nth) {
        return "record %d was acknowledged but is missing".formatted(nth * PacedWriter.WRITERS);
    }
}
