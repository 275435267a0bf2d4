package io.tideline.server.access;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;

/**
 * One caller's permissions, checked against the current ACLs at each call. Every method throws an {@link ApiException} while
 * the broker has not loaded the ACLs.
 */
public interface CallerRights {
    /** Allows everything. It is for brokers and super users, and for everyone while security is off. */
    CallerRights UNCHECKED = new CallerRights() {
        @Override
        public boolean allows(AccessOperation operation, AccessResource resource) {
            return true;
        }

        @Override
        public void requireWriter() {}

        @Override
        public void require(AccessOperation operation, AccessResource resource) {}
    };

    /** Whether the operation is allowed. It logs nothing, so it suits filtering what a response lists. */
    boolean allows(AccessOperation operation, AccessResource resource);

    /**
     * @throws AuthorizationException unless the caller may write to some topic, or has IdempotentWrite on the cluster (KIP-679)
     */
    void requireWriter();

    /**
     * @throws AuthorizationException if the operation is not allowed, which is also logged
     */
    void require(AccessOperation operation, AccessResource resource);
}
