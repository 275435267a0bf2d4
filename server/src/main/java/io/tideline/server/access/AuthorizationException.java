package io.tideline.server.access;

import io.tideline.coordinator.access.AccessResource;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;

/** An authorization failure. It keeps the resource type, because Kafka's protocol has an error code for each. */
public final class AuthorizationException extends ApiException {
    private static final long serialVersionUID = 1;

    private final AccessResource.Type type;

    AuthorizationException(String principal, String action, AccessResource.Type type) {
        super(
                ErrorCode.NOT_AUTHORIZED,
                "%s has no right to %s. An administrator can grant it with 'tideline acl create'."
                        .formatted(principal, action));
        this.type = type;
    }

    public AccessResource.Type type() {
        return type;
    }
}
