package io.tideline.it.security;

import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;

/** An operation on a scene's resource of one type. */
record Right(Operation operation, Resource.Type type) {
    static Right topic(Operation operation) {
        return new Right(operation, Resource.Type.TOPIC);
    }

    static Right group(Operation operation) {
        return new Right(operation, Resource.Type.GROUP);
    }

    static Right transactionalId(Operation operation) {
        return new Right(operation, Resource.Type.TRANSACTIONAL_ID);
    }

    static Right cluster(Operation operation) {
        return new Right(operation, Resource.Type.CLUSTER);
    }

    Acl allow(String user, Scene scene) {
        return new Acl(scene.resource(type), false, Acl.USER + user, Acl.ANY, operation, false);
    }

    Acl deny(String user, Scene scene) {
        return new Acl(scene.resource(type), false, Acl.USER + user, Acl.ANY, operation, true);
    }

    @Override
    public String toString() {
        return operation + " on " + type;
    }
}
