package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import java.util.Optional;

/** A broker's availability, as leader elections see it. */
enum BrokerAvailability {
    UP,
    /** The broker is up, but an operator has drained or decommissioned it. */
    DRAINED,
    STOPPING,
    /** The broker is gone, fenced, or registered anew. It leaves its ISRs before a new registration is admitted. */
    DOWN,
    /** The broker has registered anew after an unclean shutdown, so its logs may have lost their tails. */
    UNCLEAN;

    boolean isUp() {
        return this == UP || this == DRAINED;
    }

    static BrokerAvailability of(int broker, MetadataImage view) {
        Optional<BrokerRegistration> found = view.registration(broker);
        Optional<BrokerState> member = view.member(broker);
        if (found.isEmpty() || member.isEmpty()) {
            return DOWN;
        }
        BrokerRegistration registration = found.get();
        if (view.isAdmitted(registration)) {
            if (registration.stopping()) {
                return STOPPING;
            }
            return view.decommission(broker).isPresent() ? DRAINED : UP;
        }
        return member.get().isContinuedBy(registration) ? DOWN : UNCLEAN;
    }
}
