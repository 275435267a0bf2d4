package io.tideline.chaos.fault;

/**
 * One planned fault. It names its victim by role, because a seed cannot foresee who will lead.
 *
 * @param afterMs from the start of its round
 * @param seed the seed of its remaining choices
 */
record Fault(FaultKind kind, Aim aim, long afterMs, long holdMs, long seed) {
    enum Aim {
        LEADER,
        CONTROLLER,
        ANY
    }
}
