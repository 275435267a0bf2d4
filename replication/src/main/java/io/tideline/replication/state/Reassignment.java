package io.tideline.replication.state;

import java.util.List;
import java.util.OptionalLong;

/**
 * A partition on its way to other brokers. Until it arrives, both sets hold it.
 *
 * @param bytesPerSecond how fast one leader may send the backlog of all its moves together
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
