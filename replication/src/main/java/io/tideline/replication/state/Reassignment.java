package io.tideline.replication.state;

import java.util.List;
import java.util.OptionalLong;

/**
 * A reassignment of a partition to other brokers. Until it completes, both sets of brokers hold replicas.
 *
 * @param bytesPerSecond how fast one leader may send the backlog of all its reassignments together
 */
public record Reassignment(List<Integer> from, List<Integer> to, OptionalLong bytesPerSecond) {
    public Reassignment {
        from = List.copyOf(from);
        to = List.copyOf(to);
    }

    public boolean adds(int broker) {
        return to.contains(broker) && !from.contains(broker);
    }
}
