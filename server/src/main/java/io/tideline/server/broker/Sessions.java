package io.tideline.server.broker;

import io.tideline.server.access.Access;
import io.tideline.server.access.RequestOrigin;

/** Opens a {@link Session} for each caller. */
public record Sessions(Broker broker, ControllerRelay.Factory controller, CoordinatorLookup coordinators) {
    public Sessions(Broker broker, ControllerRelay.Factory controller) {
        this(
                broker,
                controller,
                new CoordinatorLookup(broker.partitions(), controller.onBehalfOf("A client that needs a coordinator")));
    }

    public Session open(Access access, RequestOrigin origin) {
        return new Session(this, access, origin);
    }
}
