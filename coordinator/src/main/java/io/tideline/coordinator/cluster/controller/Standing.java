package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Member;
import io.tideline.coordinator.cluster.view.Registration;
import java.util.Optional;

/** What a broker's registration means for its partitions. */
enum Standing {
    UP,
    /** Up, but withdrawn by an operator. */
    DRAINED,
    STOPPING,
    /** Gone, fenced, or back under a new registration. That is handled as a death, and only then as a birth. */
    DOWN,
    /** Back under a new registration, with logs that may have lost their tails. */
    UNCLEAN;

    boolean isUp() {
        return this == UP || this == DRAINED;
    }

    static Standing of(int broker, ClusterView view) {
        Optional<Registration> found = view.registration(broker);
        Optional<Member> member = view.member(broker);
        if (found.isEmpty() || member.isEmpty()) {
            return DOWN;
        }
        Registration registration = found.get();
        if (view.isAdmitted(registration)) {
            if (registration.stopping()) {
                return STOPPING;
            }
            return view.withdrawal(broker).isPresent() ? DRAINED : UP;
        }
        return member.get().isContinuedBy(registration) ? DOWN : UNCLEAN;
    }
}
