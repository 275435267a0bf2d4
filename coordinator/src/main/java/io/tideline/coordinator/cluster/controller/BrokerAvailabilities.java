package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.replication.state.FeatureLevel;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The {@link BrokerAvailability} of each broker in one {@link MetadataImage}, cached for leader elections. */
final class BrokerAvailabilities {
    private final MetadataImage view;
    private final Map<Integer, BrokerAvailability> known = new HashMap<>();

    BrokerAvailabilities(MetadataImage view) {
        this.view = view;
    }

    BrokerAvailability of(int broker) {
        return known.computeIfAbsent(broker, id -> BrokerAvailability.of(id, view));
    }

    /** The log directories of the broker's last admitted run, if it has now registered without one of them. */
    Optional<Set<String>> formerDirectoriesOf(int broker) {
        return view.registration(broker)
                .flatMap(registration -> view.member(broker)
                        .map(BrokerState::directories)
                        .filter(former -> !registration.directories().containsAll(former)));
    }

    FeatureLevel level() {
        return view.level();
    }
}
