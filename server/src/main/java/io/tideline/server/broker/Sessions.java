package io.tideline.server.broker;

import io.tideline.server.access.Access;

/** Opens a {@link Session} for each caller. */
public record Sessions(Broker broker, ControllerRelay controller, CoordinatorLookup coordinators) {
    public Sessions(Broker broker, ControllerRelay controller) {
        this(broker, controller, new CoordinatorLookup(broker.partitions(), controller));
    }

    public Session open(Access access) {
        return new Session(this, access);
    }
}
