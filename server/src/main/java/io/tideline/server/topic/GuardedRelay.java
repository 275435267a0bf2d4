package io.tideline.server.topic;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.loop.Reply;
import io.tideline.server.access.CallerRights;
import java.util.Map;
import java.util.Set;

/**
 * A relay that checks the client's rights first, because the controller authorizes a forwarded change as a broker's.
 */
public record GuardedRelay(ControllerRelay relay, CallerRights access) implements ControllerRelay {
    @Override
    public void createTopic(String name, Reply<String> reply) {
        if (reply.survives(() -> TopicOperations.requireMayCreate(name, access))) {
            relay.createTopic(name, reply);
        }
    }

    @Override
    public void alterTopic(String name, Map<String, String> set, Set<String> unset, Reply<String> reply) {
        if (reply.survives(() -> access.require(AccessOperation.ALTER_CONFIGS, AccessResource.topic(name)))) {
            relay.alterTopic(name, set, unset, reply);
        }
    }

    @Override
    public void changeAccess(AccessChange change, Reply<AccessChange> reply) {
        if (reply.survives(() -> access.require(AccessOperation.ALTER, AccessResource.CLUSTER))) {
            relay.changeAccess(change, reply);
        }
    }
}
