package io.tideline.coordinator.cluster.liveness;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.Versioned;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * The quorum rule for fencing a broker. A broker is confirmed dead once at least two brokers, and a majority of the
 * live ones, suspect it. So one broken link fences nobody, and the smaller side of a network partition cannot fence the
 * larger.
 */
public final class FencingQuorum {
    private static final int MIN_REPORTERS = 2;

    private FencingQuorum() {}

    public static boolean isConfirmedDead(BrokerRegistration suspect, MetadataImage view) {
        List<BrokerRegistration> live = view.liveBrokers();
        long reporters = live.stream()
                .filter(reporter -> reporter.suspects().contains(suspect.epoch()))
                .count();
        return reporters >= MIN_REPORTERS && 2 * reporters > live.size();
    }

    /** Picks one broker at a time, because fencing a broker also discards its reports about the others. */
    public static Optional<BrokerRegistration> nextToFence(MetadataImage view) {
        return view.liveBrokers().stream()
                .filter(broker -> isConfirmedDead(broker, view))
                .findFirst();
    }

    /** The writes that fence a live broker. Its partitions are then treated as a dead broker's. */
    public static List<StoreWrite> fence(BrokerRegistration broker, MetadataImage view) {
        Versioned<BrokerState> stored = Objects.requireNonNull(view.members().get(broker.id()));
        return List.of(new StoreWrite.Update(
                ZnodePaths.member(broker.id()), ZnodeValues.of(asFenced(broker, view)), stored.version()));
    }

    public static BrokerState asFenced(BrokerRegistration broker, MetadataImage view) {
        return view.member(broker.id()).orElseThrow().withStatus(BrokerState.Status.FENCED);
    }
}
