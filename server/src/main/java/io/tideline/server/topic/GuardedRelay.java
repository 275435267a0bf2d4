package io.tideline.server.topic;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.loop.Reply;
import io.tideline.server.access.CallerRights;
import java.util.Map;
import java.util.Set;

/** The controller takes a relayed change as a broker's, so the client's right to it is checked before it leaves. */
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
