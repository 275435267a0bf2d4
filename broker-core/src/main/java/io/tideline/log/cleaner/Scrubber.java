package io.tideline.log.cleaner;

import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;
import java.util.function.Supplier;

/**
 * A background reader that checks all closed segments repeatedly, a little at a time, to find corruption while other
 * replicas still have the data. A bad batch is reported to its log, and a bad index is rebuilt. For one thread at a
 * time.
 */
public final class Scrubber {
    private final Supplier<List<LogScrub>> newRound;
    private final Queue<LogScrub> logsLeft = new ArrayDeque<>();
    private long budget;

    public Scrubber(Supplier<List<LogScrub>> newRound) {
        this.newRound = newRound;
    }

    /** Blocks while it checks about this many bytes, from where it stopped. It starts at most one new round. */
    public void scrub(long bytes) {
        // Bytes by which a large batch overran the budget are deducted, but unused bytes are not carried over.
        budget = Math.min(budget, 0) + bytes;
        if (logsLeft.isEmpty()) {
            logsLeft.addAll(newRound.get());
        }
        while (budget > 0 && !logsLeft.isEmpty()) {
            budget = logsLeft.element().scrub(budget);
            if (logsLeft.element().isDone()) {
                logsLeft.remove();
            }
        }
    }
}
