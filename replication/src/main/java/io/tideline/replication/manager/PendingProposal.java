package io.tideline.replication.manager;

import io.tideline.loop.Loop;
import io.tideline.replication.state.ControllerChannel;
import io.tideline.replication.state.StateProposal;
import org.jspecify.annotations.Nullable;

/** A replica's latest proposal to the controller, which is sent again until a newer state settles it. */
final class PendingProposal {
    private static final long REPEAT_MS = 500;

    private final Loop loop;
    private final ControllerChannel controller;
    private @Nullable StateProposal proposal;
    private Loop.@Nullable Timer repeat;

    PendingProposal(Loop loop, ControllerChannel controller) {
        this.loop = loop;
        this.controller = controller;
    }

    void propose(StateProposal next) {
        if (!next.equals(proposal)) {
            clear();
            proposal = next;
            send(next);
        }
    }

    void clear() {
        proposal = null;
        if (repeat != null) {
            repeat.cancel();
        }
    }

    private void send(StateProposal pending) {
        controller.propose(pending);
        repeat = loop.schedule(REPEAT_MS, () -> send(pending));
    }
}
