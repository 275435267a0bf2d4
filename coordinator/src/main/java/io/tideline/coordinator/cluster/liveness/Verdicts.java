package io.tideline.coordinator.cluster.liveness;

import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Member;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.coordinator.cluster.view.Registration;
import io.tideline.coordinator.cluster.view.Values;
import io.tideline.coordinator.cluster.view.Versioned;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The quorum rule for fencing a broker. A broker is confirmed dead once at least two brokers, and a majority of the
 * live ones, suspect it. So one broken link fences nobody, and the smaller side of a network partition cannot fence the
 * larger.
 */
public final class Verdicts {
    private static final int MIN_REPORTERS = 2;

    private Verdicts() {}

    public static boolean isCondemned(Registration suspect, ClusterView view) {
        List<Registration> live = view.liveBrokers();
        long reporters = live.stream()
                .filter(reporter -> reporter.suspects().contains(suspect.epoch()))
                .count();
        return reporters >= MIN_REPORTERS && 2 * reporters > live.size();
    }

    /** Picks one broker at a time, because fencing a broker also discards its reports about the others. */
    public static Optional<Registration> nextToFence(ClusterView view) {
        return view.liveBrokers().stream()
                .filter(broker -> isCondemned(broker, view))
                .findFirst();
    }

    /** The writes that fence a live broker. Its partitions are then treated as a dead broker's. */
    public static List<Write> fence(Registration broker, ClusterView view) {
        Versioned<Member> stored = Objects.requireNonNull(view.members().get(broker.id()));
        return List.of(
                new Write.Update(Paths.member(broker.id()), Values.of(asFenced(broker, view)), stored.version()));
    }

    public static Member asFenced(Registration broker, ClusterView view) {
        return view.member(broker.id()).orElseThrow().withStatus(Member.Status.FENCED);
    }
}
