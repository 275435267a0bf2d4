package io.tideline.coordinator.cluster.image;

import java.util.OptionalLong;

/**
 * The controller's znode, which names the active controller. There is none once that broker's registration is gone.
 *
 * @param epoch the controller epoch, which is the znode's version. Every controller write checks it, so a new
 *     controller fences the last one.
 * @param brokerEpoch the broker epoch of the controller's registration
 */
public record ControllerRegistration(int epoch, OptionalLong brokerEpoch) {}
