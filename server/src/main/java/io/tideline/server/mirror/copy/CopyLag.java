package io.tideline.server.mirror.copy;

import java.util.ArrayDeque;
import java.util.Deque;

/**
 * The tracker of the latest time at which a copy had all that its source had. It remembers where the source ended at some
 * recent times, until the copy gets there. Thread-safe.
 */
final class CopyLag {
    private static final int MAX_SAMPLES = 16;

    private record Sample(long sourceEnd, long timeMs) {}

    private final Deque<Sample> samples = new ArrayDeque<>(2);
    private long completeAtMs;

    CopyLag(long completeAtMs) {
        this.completeAtMs = completeAtMs;
    }

    /** @param timeMs no later than when the source had this end */
    synchronized void onSourceEnd(long sourceEnd, long timeMs) {
        if (samples.size() == MAX_SAMPLES
                || (!samples.isEmpty() && samples.getLast().sourceEnd() == sourceEnd)) {
            samples.removeLast();
        }
        samples.addLast(new Sample(sourceEnd, timeMs));
    }

    /** A copy that holds nothing is as good as one that is begun now. */
    synchronized void onEmpty(long timeMs) {
        completeAtMs = Math.max(completeAtMs, timeMs);
    }

    /** Returns 0 if the time is unknown. */
    synchronized long completeAtMs(long copiedOffset) {
        while (!samples.isEmpty() && samples.getFirst().sourceEnd() <= copiedOffset) {
            completeAtMs = Math.max(completeAtMs, samples.removeFirst().timeMs());
        }
        return completeAtMs;
    }
}
