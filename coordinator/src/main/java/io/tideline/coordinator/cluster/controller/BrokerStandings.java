package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Member;
import io.tideline.replication.state.FeatureLevel;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/** The {@link Standing} of each broker in one {@link ClusterView}, cached for leader elections. */
final class BrokerStandings {
    private final ClusterView view;
    private final Map<Integer, Standing> known = new HashMap<>();

    BrokerStandings(ClusterView view) {
        this.view = view;
    }

    Standing of(int broker) {
        return known.computeIfAbsent(broker, id -> Standing.of(id, view));
    }

    /** The log directories of the broker's last admitted run, if it has now registered without one of them. */
    Optional<Set<String>> formerDirectoriesOf(int broker) {
        return view.registration(broker)
                .flatMap(registration -> view.member(broker)
                        .map(Member::directories)
                        .filter(former -> !registration.directories().containsAll(former)));
    }

    FeatureLevel level() {
        return view.level();
    }
}
