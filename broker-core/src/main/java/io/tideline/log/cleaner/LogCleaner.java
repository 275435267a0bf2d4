package io.tideline.log.cleaner;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.Supplier;

/**
 * Compacts a store's logs, beside their appends, reads and truncations. Each thread needs its own; two never work on one
 * log. Closing the store ends a pass within a batch.
 */
public final class LogCleaner {

    private record Candidate(LogCompactor log, double dirtyRatio) {}

    private final Supplier<List<LogCompactor>> logs;
    private final long memoryBytes;
    private final Throttle throttle;

    /** @param memoryBytes the most heap to use for keys. It is taken only during a pass, and only as far as needed. */
    public LogCleaner(Supplier<List<LogCompactor>> logs, long memoryBytes, Throttle throttle) {
        this.logs = logs;
        this.memoryBytes = memoryBytes;
        this.throttle = throttle;
    }

    /**
     * Blocks for one pass over the log that needs it most. A log on which that fails is left alone for a while.
     *
     * @return false if there was nothing to do: rest before the next call
     */
    public boolean cleanNext() {
        List<Candidate> candidates = new ArrayList<>();
        for (LogCompactor log : logs.get()) {
            log.dirtyRatio().ifPresent(ratio -> candidates.add(new Candidate(log, ratio)));
        }
        candidates.sort(Comparator.comparingDouble(Candidate::dirtyRatio).reversed());
        return candidates.stream().anyMatch(candidate -> candidate.log.clean(memoryBytes, throttle));
    }
}
