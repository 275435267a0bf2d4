package io.tideline.replication.disk;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class FlushPaceTest {
    private static final long IDLE = 0;
    private static final long BUSY = MILLISECONDS.toNanos(5);

    private final FlushPace pace = new FlushPace(MILLISECONDS.toNanos(1_000), 0);
    private long now;

    @Test
    void slowRoundsDoNotStretchTheWindowOfABrokerThatHasTimeToSpare() {
        assertThat(periodsMs(3, 600, IDLE)).containsOnly(1_000L);
    }

    @Test
    void quickRoundsDoNotStretchTheWindowOfABusyBroker() {
        assertThat(periodsMs(3, 30, BUSY)).containsOnly(1_000L);
    }

    @Test
    void busyBrokerComesToSpendAThirtiethOfItsTimeInRounds() {
        assertThat(periodsMs(3, 500, BUSY)).containsExactly(10_000, 15_000, 15_000);
    }

    @Test
    void windowStopsGrowingAtThirtySecondsAndShrinksAtOnce() {
        assertThat(periodsMs(5, 3_000, BUSY)).containsExactly(10_000, 30_000, 30_000, 30_000, 30_000);
        assertThat(periodsMs(1, 500, IDLE)).containsExactly(1_000);
    }

    @Test
    void recordThatComesLongAfterTheLoadWaitsOnlyForTheInterval() {
        periodsMs(5, 3_000, BUSY);

        assertThat(NANOSECONDS.toMillis(pace.remainingWait(now, now))).isEqualTo(1_000);
    }

    /** Runs rounds under steady writes, and returns the time from the start of each to that of the next. */
    private long[] periodsMs(int rounds, long roundMs, long loopDelay) {
        return LongStream.range(0, rounds)
                .map(round -> {
                    long began = now;
                    pace.onRoundBegan(now);
                    now += MILLISECONDS.toNanos(roundMs);
                    pace.onLoopDelay(loopDelay);
                    pace.onRoundEnded(now);
                    now += Math.max(0, pace.remainingWait(began, now));
                    return NANOSECONDS.toMillis(now - began);
                })
                .toArray();
    }
}
