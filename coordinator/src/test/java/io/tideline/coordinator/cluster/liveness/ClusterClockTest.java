package io.tideline.coordinator.cluster.liveness;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.Instant;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ClusterClockTest {
    private static final long DAY_MS = 86_400_000;

    private long trueMs = 1_700_000_000_000L;
    private long ownErrorMs;
    private final ClusterClock clock = new ClusterClock(
            () -> Instant.ofEpochMilli(trueMs + ownErrorMs),
            () -> Duration.ofMillis(trueMs).toNanos());

    @ParameterizedTest
    @ValueSource(longs = {8 * DAY_MS, -8 * DAY_MS})
    void twoPeersOutvoteThisBrokersClockFromTheMomentItJumps(long errorMs) {
        clock.onPeerClock(2, trueMs);
        clock.onPeerClock(3, trueMs);

        ownErrorMs = errorMs;

        assertIsRight();
        assertThat(clock.ownWallMs()).isEqualTo(trueMs + errorMs);
    }

    @ParameterizedTest
    @ValueSource(longs = {8 * DAY_MS, -8 * DAY_MS})
    void oneWrongPeerMovesNothing(long errorMs) {
        clock.onPeerClock(2, trueMs + errorMs);
        clock.onPeerClock(3, trueMs);

        assertIsRight();
    }

    @ParameterizedTest
    @ValueSource(longs = {8 * DAY_MS, -8 * DAY_MS})
    void whatTwoBrokersOnceAgreedDecidesBetweenThem(long errorMs) {
        clock.onPeerClock(2, trueMs);
        trueMs += DAY_MS;

        clock.onPeerClock(2, trueMs + errorMs);
        clock.refresh();

        assertIsRight();
    }

    @ParameterizedTest
    @ValueSource(longs = {8 * DAY_MS, -8 * DAY_MS})
    void twoClocksThatNeverAgreedExpireByTheEarlierAndStampWithTheLater(long errorMs) {
        ownErrorMs = errorMs;
        clock.onPeerClock(2, trueMs);

        assertThat(clock.reachedMs()).hasValue(trueMs + Math.min(0, errorMs));
        assertThat(clock.millis()).isEqualTo(trueMs + Math.max(0, errorMs));
    }

    @Test
    void wrongReadingOfADeadPeerDoesNotJoinALaterWrongClock() {
        clock.onPeerClock(2, trueMs);
        clock.onPeerClock(3, trueMs + DAY_MS);
        trueMs += ClusterClock.READING_LIFETIME_MS + 1;
        clock.refresh();

        ownErrorMs = DAY_MS;

        assertThat(clock.reachedMs()).hasValue(trueMs);
    }

    @Test
    void brokerThatHearsNoPeerWaitsAndThenComparesWithZooKeeper() {
        ownErrorMs = -DAY_MS;
        clock.onZooKeeperClock(trueMs);
        assertThat(clock.millis()).isEqualTo(trueMs);
        assertThat(clock.reachedMs()).isEmpty();

        ownErrorMs = DAY_MS;
        trueMs += ClusterClock.WAIT_FOR_PEERS_MS;

        assertThat(clock.reachedMs()).hasValue(trueMs);
    }

    @Test
    void onlyBrokerGoesByItsOwnClock() {
        assertThat(clock.reachedMs()).isEmpty();

        clock.setOnlyBroker(true);

        assertIsRight();
    }

    @Test
    void stampsComeFromThisBrokersClockWhileItIsNearlyRight() {
        clock.onPeerClock(2, trueMs + 20);
        clock.onPeerClock(3, trueMs + 30);

        assertThat(clock.millis()).isEqualTo(trueMs);
    }

    private void assertIsRight() {
        assertThat(clock.millis()).isEqualTo(trueMs);
        assertThat(clock.reachedMs()).hasValue(trueMs);
    }
}
