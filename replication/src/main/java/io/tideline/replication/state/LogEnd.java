package io.tideline.replication.state;

import java.util.Comparator;
import java.util.OptionalInt;

/**
 * How far a log reaches. Of two replicas, the greater holds every committed record that the lesser does.
 *
 * @param lastEpoch the epoch of the last batch, absent in an empty log
 */
public record LogEnd(OptionalInt lastEpoch, long endOffset) implements Comparable<LogEnd> {
    /** The report of a replica whose log may be in a directory that is offline. An election waits for it. */
    public static final LogEnd OFFLINE = new LogEnd(OptionalInt.empty(), -2);

    /** The report of a replica that has lost its log, or has started without the directory that holds it. */
    public static final LogEnd NO_LOG = new LogEnd(OptionalInt.empty(), -1);

    private static final Comparator<LogEnd> ORDER =
            Comparator.<LogEnd>comparingInt(end -> end.lastEpoch.orElse(-1)).thenComparingLong(LogEnd::endOffset);

    /** Whether it is the end of a log. {@link #OFFLINE} and {@link #NO_LOG} are below all that are. */
    public boolean isReal() {
        return endOffset >= 0;
    }

    @Override
    public int compareTo(LogEnd other) {
        return ORDER.compare(this, other);
    }
}
