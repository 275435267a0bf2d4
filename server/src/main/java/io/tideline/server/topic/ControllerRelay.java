package io.tideline.server.topic;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.loop.Reply;
import java.util.Map;
import java.util.Set;

/**
 * The changes that a client may ask of any broker, passed on to the controller. Any thread may call it. This
 * broker's own view may show a change a moment after the reply.
 */
public interface ControllerRelay {
    interface Factory {
        /** @param client whom the controller's log is to name for the changes */
        ControllerRelay onBehalfOf(String client);
    }

    /** With the controller's defaults. The reply carries the name. */
    void createTopic(String name, Reply<String> reply);

    /** As {@link TopicOperations#alter}. The reply carries the name. */
    void alterTopic(String name, Map<String, String> set, Set<String> unset, Reply<String> reply);

    /** The reply carries the change. */
    void changeAccess(AccessChange change, Reply<AccessChange> reply);
}
