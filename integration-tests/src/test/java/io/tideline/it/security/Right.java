package io.tideline.it.security;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.coordinator.access.Acl;

/** An operation on a scene's resource of one type. */
record Right(AccessOperation operation, AccessResource.Type type) {
    static Right topic(AccessOperation operation) {
        return new Right(operation, AccessResource.Type.TOPIC);
    }

    static Right group(AccessOperation operation) {
        return new Right(operation, AccessResource.Type.GROUP);
    }

    static Right transactionalId(AccessOperation operation) {
        return new Right(operation, AccessResource.Type.TRANSACTIONAL_ID);
    }

    static Right cluster(AccessOperation operation) {
        return new Right(operation, AccessResource.Type.CLUSTER);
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
