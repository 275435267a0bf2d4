package io.tideline.replication.state;

import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;

/** The description, for an operator, of what a partition without a leader is waiting for. */
public final class ElectionWait {
    private ElectionWait() {}

    /** A phrase that can follow "waiting for". */
    public static String describe(PartitionState state) {
        if (!state.eligible().isEmpty()) {
            return state.eligible().stream().map(broker -> "broker " + broker).collect(Collectors.joining(" or "));
        }
        String awaited = state.lastKnownEligible().stream()
                .flatMap(broker -> awaitedFrom(broker, state).stream())
                .collect(Collectors.joining(", and for "));
        return awaited.isEmpty() ? "the broker with the longest log, one of " + state.lastKnownEligible() : awaited;
    }

    private static Optional<String> awaitedFrom(int broker, PartitionState state) {
        LogEnd reported = state.logEnds().get(broker);
        Set<String> directories = state.awaitedDirectories().get(broker);
        if (reported == null) {
            return Optional.of("broker " + broker);
        }
        if (reported.isReal()) {
            return Optional.empty();
        }
        if (reported.equals(LogEnd.OFFLINE)) {
            return Optional.of("the offline log directory of broker " + broker);
        }
        return Optional.of(
                directories == null
                        ? "the folder that is missing from the log directory of broker " + broker
                        : "the disk that broker %d had before (directory.id %s)"
                                .formatted(broker, String.join(", ", new TreeSet<>(directories))));
    }
}
