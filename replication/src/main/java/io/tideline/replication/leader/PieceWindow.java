package io.tideline.replication.leader;

import io.tideline.loop.Loop;
import io.tideline.replication.stream.PieceLimits;

/**
 * How far the pieces of one batch may run ahead of the follower's reports. Other partitions queue behind that much, so
 * it is little more than the link has carried in one period. On a fast link it doubles with each round trip.
 */
final class PieceWindow {
    private static final long PERIOD_MS = 250;
    private static final int MAX_PIECES = 8;

    private final int maxPieceBytes;
    private final Loop loop;
    private Loop.Timer period;
    private int receivedBytes;
    private int receivedBeforePeriod;
    private int receivedInLastPeriod;

    PieceWindow(PieceLimits limits, Loop loop) {
        this.maxPieceBytes = limits.pieceBytes();
        this.loop = loop;
        this.period = loop.schedule(PERIOD_MS, this::endPeriod);
    }

    /** @param bytes how much of the batch the follower has */
    void onReceived(int bytes) {
        receivedBytes = bytes;
    }

    int receivedBytes() {
        return receivedBytes;
    }

    int bytes() {
        long carried = Math.max(receivedInLastPeriod, receivedBytes - receivedBeforePeriod);
        return (int) Math.min(carried + maxPieceBytes / 4, (long) MAX_PIECES * maxPieceBytes);
    }

    /** Two pieces fit in the window, so that one is on its way while the other is reported. */
    int pieceBytes() {
        return Math.min(maxPieceBytes, (bytes() + 1) / 2);
    }

    void close() {
        period.cancel();
    }

    private void endPeriod() {
        receivedInLastPeriod = receivedBytes - receivedBeforePeriod;
        receivedBeforePeriod = receivedBytes;
        period = loop.schedule(PERIOD_MS, this::endPeriod);
    }
}
