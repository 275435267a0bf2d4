package io.tideline.replication;

import io.tideline.replication.loop.Loop;
import io.tideline.replication.state.ControllerChannel;
import io.tideline.replication.state.Proposal;
import org.jspecify.annotations.Nullable;

/** Repeats a replica's latest proposal until a newer state settles it. */
final class PendingProposal {
    private static final long REPEAT_MS = 500;

    private final Loop loop;
    private final ControllerChannel controller;
    private @Nullable Proposal proposal;
    private Loop.@Nullable Timer repeat;

    PendingProposal(Loop loop, ControllerChannel controller) {
        this.loop = loop;
        this.controller = controller;
    }

    void propose(Proposal next) {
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

    private void send(Proposal pending) {
        controller.propose(pending);
        repeat = loop.schedule(REPEAT_MS, () -> send(pending));
    }
}
