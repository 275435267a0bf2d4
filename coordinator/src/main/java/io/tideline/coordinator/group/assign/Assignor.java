package io.tideline.coordinator.group.assign;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.NavigableSet;
import java.util.Optional;

/** Each gives every subscribed partition to exactly one subscriber, and leaves a result of its own as it is. */
public enum Assignor {
    /** Evens out the members' totals as far as their subscriptions allow. */
    UNIFORM,
    /** Keeps partition n of topics with the same size and subscribers on one member, as a join needs. */
    RANGE;

    public static Optional<Assignor> named(String name) {
        return Arrays.stream(values())
                .filter(assignor -> assignor.toString().equals(name))
                .findFirst();
    }

    /** The members' partitions, in the order of their claims. */
    public List<NavigableSet<PartitionId>> assign(List<Claim> claims) {
        return switch (this) {
            case UNIFORM -> EvenSpread.of(claims);
            case RANGE -> CoPartitioning.of(claims);
        };
    }

    /** As Kafka's clients spell it. */
    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
