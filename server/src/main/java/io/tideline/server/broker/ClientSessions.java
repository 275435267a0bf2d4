package io.tideline.server.broker;

import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestContext;
import io.tideline.server.routing.CoordinatorLookup;
import io.tideline.server.topic.ControllerRelay;

/** The factory that opens a {@link ClientSession} for each caller. */
public record ClientSessions(Broker broker, ControllerRelay.Factory controller, CoordinatorLookup coordinators) {
    public ClientSessions(Broker broker, ControllerRelay.Factory controller) {
        this(
                broker,
                controller,
                new CoordinatorLookup(broker.partitions(), controller.onBehalfOf("A client that needs a coordinator")));
    }

    public ClientSession open(CallerRights access, RequestContext context) {
        return new ClientSession(this, access, context);
    }
}
