package io.tideline.cli.mirror;

import io.tideline.client.MirrorDescription.Partition;
import io.tideline.client.MirrorDescription.State;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.Stream;

/** The progress of some partitions of a mirror, taken together. A lag is unknown if any part of it is. */
record MirrorTotals(List<Partition> partitions) {
    /** The state that most needs attention. */
    State state() {
        return Stream.of(State.STOPPED, State.UNKNOWN, State.COPYING)
                .filter(state -> partitions.stream().anyMatch(partition -> partition.state() == state))
                .findFirst()
                .orElse(State.PROMOTED);
    }

    OptionalLong lagRecords() {
        return unpromoted().allMatch(partition -> partition.lagRecords().isPresent())
                ? OptionalLong.of(sumOfLags(unpromoted()))
                : OptionalLong.empty();
    }

    Optional<Duration> lagTime() {
        return unpromoted().allMatch(partition -> partition.lagTime().isPresent())
                ? unpromoted()
                        .flatMap(partition -> partition.lagTime().stream())
                        .max(Comparator.naturalOrder())
                        .or(() -> Optional.of(Duration.ZERO))
                : Optional.empty();
    }

    long writtenAfterPromotion() {
        return sumOfLags(partitions.stream().filter(partition -> partition.state() == State.PROMOTED));
    }

    private Stream<Partition> unpromoted() {
        return partitions.stream().filter(partition -> partition.state() != State.PROMOTED);
    }

    private static long sumOfLags(Stream<Partition> some) {
        return some.flatMapToLong(partition -> partition.lagRecords().stream()).sum();
    }
}
