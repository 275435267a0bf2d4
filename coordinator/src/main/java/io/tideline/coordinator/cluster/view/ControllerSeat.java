package io.tideline.coordinator.cluster.view;

import java.util.OptionalLong;

/**
 * Who is the controller. The seat is vacant once its holder's registration is gone.
 *
 * @param epoch the node's version. Every controller write checks it, so taking the seat fences the last holder.
 * @param brokerEpoch the holder's registration
 */
public record ControllerSeat(int epoch, OptionalLong brokerEpoch) {}
