package io.tideline.server.access;

import io.tideline.coordinator.access.Resource;
import io.tideline.model.Failure;
import io.tideline.v1.ErrorCode;

/** An authorization failure. It keeps the resource type, because Kafka's protocol has an error code for each. */
public final class Denial extends Failure {
    private static final long serialVersionUID = 1;

    private final Resource.Type type;

    Denial(String principal, String action, Resource.Type type) {
        super(
                ErrorCode.NOT_AUTHORIZED,
                "%s has no right to %s. An administrator can grant it with 'tideline acl create'."
                        .formatted(principal, action));
        this.type = type;
    }

    public Resource.Type type() {
        return type;
    }
}
