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
    private final GroupChecker audit = new GroupChecker(verdict);

    @BeforeEach
    void memberOneReadsThreeAndCommitsTwo() {
        audit.onAssigned(1, ORDERS);
        LongStream.range(0, 3).forEach(offset -> audit.onRead(1, ORDERS, offset));
        audit.onCommitting(1, Map.of(ORDERS, 2L)).run();
    }

    private List<Check> failed() {
        return verdict.failures().stream().map(Verdict.Finding::check).toList();
    }

    @Test
    void aSuccessorMayReadAgainWhatWasNotCommitted() {
        audit.onAssigned(2, ORDERS);
        audit.onFetching(ORDERS).accept(2);
        audit.onRead(2, ORDERS, 2);
        audit.onFinished(ORDERS, 3);

        assertThat(failed()).isEmpty();
    }

    @Test
    void aGapAnUnreadTailAndACommitOfUnreadRecordsAreEachASkip() {
        audit.onFetching(ORDERS).accept(4);
        audit.onRead(1, ORDERS, 4);
        audit.onFinished(ORDERS, 6);

        assertThat(failed()).containsExactly(GroupChecker.SKIPPED);
        assertThat(verdict.violations()).isEqualTo(3);
    }

    @Test
    void anOffsetBelowAnAckedCommitWentBack() {
        audit.onFetching(ORDERS).accept(1);

        assertThat(failed()).containsExactly(GroupChecker.WENT_BACK);
    }

    @Test
    void anAnswerMayMissACommitThatCameAfterItsQuestion() {
        LongConsumer question = audit.onFetching(ORDERS);
        audit.onCommitting(1, Map.of(ORDERS, 3L)).run();
        question.accept(2);

        assertThat(failed()).isEmpty();
    }

    @Test
    void aCommitThatWasGivenUpOnMayLandLate() {
        audit.onOutcomeUnknown(Map.of(ORDERS, 1L));
        audit.onFetching(ORDERS).accept(1);

        assertThat(failed()).isEmpty();
    }

    @Test
    void aFormerOwnersCommitMustNotBeAcked() {
        Runnable sentInTime = audit.onCommitting(1, Map.of(ORDERS, 3L));
        audit.onAssigned(2, ORDERS);
        sentInTime.run();
        assertThat(failed()).isEmpty();

        audit.onCommitting(1, Map.of(ORDERS, 3L)).run();
        assertThat(failed()).containsExactly(GroupChecker.TWO_OWNERS);
    }

    @Test
    void anOutageIsNoErrorButAPositionBeyondTheLogIs() {
        audit.onError(1, new TidelineException(TidelineException.Code.TIMED_OUT, "slow", true));
        assertThat(failed()).isEmpty();

        audit.onError(1, new TidelineException(TidelineException.Code.OFFSET_OUT_OF_RANGE, "gone", false));
        assertThat(failed()).containsExactly(GroupChecker.FAILED);
    }
}
