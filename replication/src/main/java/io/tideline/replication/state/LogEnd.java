package io.tideline.replication.state;

import java.util.Comparator;
import java.util.OptionalInt;

/**
 * How far a log reaches. Of two replicas, the greater holds every committed record that the lesser does.
 *
 * @param lastEpoch the epoch of the last batch, absent in an empty log
 */
public record LogEnd(OptionalInt lastEpoch, long endOffset) implements Comparable<LogEnd> {
    /** From a replica whose log is offline. It is below every real one. */
    public static final LogEnd NO_LOG = new LogEnd(OptionalInt.empty(), -1);

    private static final Comparator<LogEnd> ORDER =
            Comparator.<LogEnd>comparingInt(end -> end.lastEpoch.orElse(-1)).thenComparingLong(LogEnd::endOffset);

    @Override
    public int compareTo(LogEnd other) {
        return ORDER.compare(this, other);
    }
}
