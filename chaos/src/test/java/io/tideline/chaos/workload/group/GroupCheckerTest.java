package io.tideline.chaos.workload.group;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.Verdict;
import io.tideline.client.TidelineException;
import io.tideline.client.TopicPartition;
import java.util.List;
import java.util.Map;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class GroupCheckerTest {
    private static final TopicPartition ORDERS = new TopicPartition("orders", 0);

    private final Verdict verdict = new Verdict();
    private final GroupChecker checker = new GroupChecker(verdict);

    @BeforeEach
    void memberOneReadsThreeAndCommitsTwo() {
        checker.onAssigned(1, ORDERS);
        LongStream.range(0, 3).forEach(offset -> checker.onRead(1, ORDERS, offset));
        checker.onCommitting(1, Map.of(ORDERS, 2L)).run();
    }

    private List<Check> failed() {
        return verdict.failures().stream().map(Verdict.Finding::check).toList();
    }

    @Test
    void aSuccessorMayReadAgainWhatWasNotCommitted() {
        checker.onAssigned(2, ORDERS);
        checker.onFetching(ORDERS).accept(2);
        checker.onRead(2, ORDERS, 2);
        checker.onFinished(ORDERS, 3);

        assertThat(failed()).isEmpty();
    }

    @Test
    void aGapAnUnreadTailAndACommitOfUnreadRecordsAreEachASkip() {
        checker.onFetching(ORDERS).accept(4);
        checker.onRead(1, ORDERS, 4);
        checker.onFinished(ORDERS, 6);

        assertThat(failed()).containsExactly(GroupChecker.SKIPPED);
        assertThat(verdict.violations()).isEqualTo(3);
    }

    @Test
    void anOffsetBelowAnAckedCommitWentBack() {
        checker.onFetching(ORDERS).accept(1);

        assertThat(failed()).containsExactly(GroupChecker.WENT_BACK);
    }

    @Test
    void anAnswerMayMissACommitThatCameAfterItsQuestion() {
        LongConsumer question = checker.onFetching(ORDERS);
        checker.onCommitting(1, Map.of(ORDERS, 3L)).run();
        question.accept(2);

        assertThat(failed()).isEmpty();
    }

    @Test
    void aCommitThatWasGivenUpOnMayLandLate() {
        checker.onOutcomeUnknown(Map.of(ORDERS, 1L));
        checker.onFetching(ORDERS).accept(1);

        assertThat(failed()).isEmpty();
    }

    @Test
    void aFormerOwnersCommitMustNotBeAcked() {
        Runnable sentInTime = checker.onCommitting(1, Map.of(ORDERS, 3L));
        checker.onAssigned(2, ORDERS);
        sentInTime.run();
        assertThat(failed()).isEmpty();

        checker.onCommitting(1, Map.of(ORDERS, 3L)).run();
        assertThat(failed()).containsExactly(GroupChecker.TWO_OWNERS);
    }

    @Test
    void anOutageIsNoErrorButAPositionBeyondTheLogIs() {
        checker.onError(1, new TidelineException(TidelineException.Code.TIMED_OUT, "slow", true));
        assertThat(failed()).isEmpty();

        checker.onError(1, new TidelineException(TidelineException.Code.OFFSET_OUT_OF_RANGE, "gone", false));
        assertThat(failed()).containsExactly(GroupChecker.FAILED);
    }
}
