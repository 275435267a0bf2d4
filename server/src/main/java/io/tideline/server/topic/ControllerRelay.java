package io.tideline.server.topic;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.loop.Reply;
import java.util.Map;
import java.util.Set;

/**
 * The forwarder of admin requests from any broker to the controller, as in KIP-590. Any thread may call it. This
 * broker's own metadata may show a change a moment after the reply.
 */
public interface ControllerRelay {
    interface Factory {
        /**
         * @param client the client that the controller's log names as the author of the changes
         */
        ControllerRelay onBehalfOf(String client);
    }

    /** Creates a topic with the controller's defaults. The reply carries the name. */
    void createTopic(String name, Reply<String> reply);

    /** As {@link TopicOperations#alter}. The reply carries the name. */
    void alterTopic(String name, Map<String, String> set, Set<String> unset, Reply<String> reply);

    /** The reply carries the change. */
    void changeAccess(AccessChange change, Reply<AccessChange> reply);
}
