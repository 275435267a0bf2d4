package io.tideline.replication.leader;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.loop.ManualLoop;
import io.tideline.replication.stream.PieceLimits;
import org.junit.jupiter.api.Test;

class PieceWindowTest {
    private final ManualLoop loop = new ManualLoop();
    private final PieceWindow window = new PieceWindow(PieceLimits.DEFAULT, loop);

    @Test
    void aFastLinkReachesTheLargestWindowWithinSixRoundTrips() {
        for (int trip = 0; trip < 6; trip++) {
            window.onReceived(window.receivedBytes() + window.bytes());
        }

        assertThat(window.bytes()).isEqualTo(2 << 20);
        assertThat(window.pieceBytes()).isEqualTo(256 << 10);
    }

    @Test
    void aLinkThatSlowsDownSoonHasUnderHalfASecondInFlight() {
        window.onReceived(50 << 20);
        int bytesPerSecond = 600_000;

        for (int tenth = 0; tenth < 10; tenth++) {
            loop.runFor(100);
            window.onReceived(window.receivedBytes() + bytesPerSecond / 10);
        }

        assertThat(window.bytes()).isBetween(bytesPerSecond / 4, bytesPerSecond / 2);
    }
}
