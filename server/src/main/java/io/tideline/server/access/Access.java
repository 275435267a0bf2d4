package io.tideline.server.access;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;

/**
 * One caller's permissions, checked against the current ACLs at each call. Every method throws a {@link Failure} while
 * the broker has not loaded the ACLs.
 */
public interface Access {
    /** Allows everything. It is for brokers and super users, and for everyone while security is off. */
    Access UNCHECKED = new Access() {
        @Override
        public boolean allows(Operation operation, Resource resource) {
            return true;
        }

        @Override
        public void requireWriter() {}

        @Override
        public void require(Operation operation, Resource resource) {}
    };

    /** Whether the operation is allowed. It logs nothing, so it suits filtering what a response lists. */
    boolean allows(Operation operation, Resource resource);

    /**
     * @throws Denial unless the caller may write to some topic, or has IdempotentWrite on the cluster (KIP-679)
     */
    void requireWriter();

    /**
     * @throws Denial if the operation is not allowed, which is also logged
     */
    void require(Operation operation, Resource resource);
}
