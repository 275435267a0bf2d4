package io.tideline.client;

import io.tideline.v1.PromoteMirrorResponse;
import java.util.List;

/** The outcome of one attempt to promote a mirror's topics. */
public final class MirrorPromotion {
    private final PromoteMirrorResponse outcome;

    MirrorPromotion(PromoteMirrorResponse outcome) {
        this.outcome = outcome;
    }

    /** The chosen topics, which are now writable. Empty if there are obstacles. */
    public List<String> promoted() {
        return List.copyOf(outcome.getPromotedList());
    }

    /** A sentence for each reason why nothing was promoted. */
    public List<String> obstacles() {
        return List.copyOf(outcome.getObstaclesList());
    }

    /** Whether the obstacles may pass by themselves, as a lag or an open transaction does. */
    public boolean isWorthWaiting() {
        return outcome.getWorthWaiting();
    }

    /** A sentence for each thing that may be missing or was aborted. */
    public List<String> warnings() {
        return List.copyOf(outcome.getWarningsList());
    }
}
