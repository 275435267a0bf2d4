package io.tideline.benchmarks;

import java.time.Duration;
import java.util.Arrays;

/**
 * The longest time between two acks of one partition, so that healthy partitions cannot hide a stalled one. Times are
 * in nanoseconds. Any thread may call it.
 */
final class AckGaps {
    private final long[] lastAckAt;
    private final long[] lastAckedSentAt;
    private long longest;

    AckGaps(int partitions, long now) {
        this.lastAckAt = new long[partitions];
        this.lastAckedSentAt = new long[partitions];
        Arrays.fill(lastAckAt, now);
        Arrays.fill(lastAckedSentAt, now);
    }

    synchronized void onAck(int partition, long sentAt, long now) {
        longest = Math.max(longest, now - lastAckAt[partition]);
        lastAckAt[partition] = now;
        lastAckedSentAt[partition] = sentAt;
    }

    /** Whether every partition has acknowledged a record that was sent after this time. */
    synchronized boolean hasFlowedSince(long time) {
        return Arrays.stream(lastAckedSentAt).allMatch(sentAt -> sentAt - time > 0);
    }

    /** Returns the longest of the gaps that have ended since the last call. */
    synchronized Duration takeLongest() {
        Duration taken = Duration.ofNanos(longest);
        longest = 0;
        return taken;
    }
}
