package io.tideline.coordinator.group.classic;

import io.tideline.coordinator.group.Caller;
import java.util.List;

/**
 * A request to join.
 *
 * @param caller has an empty member id at first. Its epoch means nothing.
 * @param offers the most wanted first
 */
public record Join(Caller caller, Profile profile, String protocolType, List<Offer> offers, Abilities abilities) {
    /**
     * @param comesBack it can be told its id, and will then ask again. So a lost answer leaves no member behind.
     * @param skipsAssigning it can be told that it leads without having to assign
     */
    public record Abilities(boolean comesBack, boolean skipsAssigning) {}

    boolean isNewcomer() {
        return caller.memberId().isEmpty();
    }
}
