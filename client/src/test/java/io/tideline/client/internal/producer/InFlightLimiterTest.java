package io.tideline.client.internal.producer;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class InFlightLimiterTest {
    private final InFlightLimiter limiter = new InFlightLimiter();
    private long nextId;

    /** Returns the id of the first of its ten batches. */
    private long burstAt(long ms) {
        nextId += 10;
        limiter.onPassEnd(nextId, at(ms));
        return nextId - 10;
    }

    private static long at(long ms) {
        return MILLISECONDS.toNanos(ms);
    }

    @Test
    void holdsTheFourthBurstUntilAnyBatchIsAnswered() {
        long first = burstAt(0);
        burstAt(1);
        assertThat(limiter.heldUntil(at(2))).isEmpty();
        burstAt(2);
        assertThat(limiter.heldUntil(at(3))).isPresent();

        limiter.onAnswer(first + 7, at(4));
        assertThat(limiter.heldUntil(at(4))).isEmpty();
    }

    @Test
    void aTurnThatSentNothingIsNoBurst() {
        burstAt(0);
        for (int turn = 1; turn < 10; turn++) {
            limiter.onPassEnd(nextId, at(turn));
        }
        assertThat(limiter.heldUntil(at(10))).isEmpty();
    }

    @Test
    void burstsThatAreNeverAnsweredDelayOthersByTwoRoundTripsOnce() {
        limiter.onAnswer(burstAt(0), at(5));
        burstAt(10);
        burstAt(11);
        burstAt(12);
        assertThat(limiter.heldUntil(at(13))).hasValue(at(22));
        assertThat(limiter.heldUntil(at(22))).isEmpty();

        limiter.onAnswer(burstAt(22), at(27));
        burstAt(28);
        burstAt(29);
        assertThat(limiter.heldUntil(at(30))).isEmpty();
    }

    @Test
    void neverHoldsForMoreThanAQuarterOfASecond() {
        limiter.onAnswer(burstAt(0), at(9_000));
        burstAt(10_000);
        burstAt(10_000);
        burstAt(10_000);
        assertThat(limiter.heldUntil(at(10_000))).hasValue(at(10_250));

        limiter.forgetBursts();
        assertThat(limiter.heldUntil(at(10_000))).isEmpty();
    }
}
