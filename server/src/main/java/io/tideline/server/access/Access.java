package io.tideline.server.access;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;

/** One caller's rights, by the rules as they stand at each call. Every method throws a {@link Failure} while those are unknown. */
public interface Access {
    /** For brokers and super users, and for everyone while security is off. */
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

    /** For leaving things out of an answer. Nothing is logged. */
    boolean allows(Operation operation, Resource resource);

    /** @throws Denial unless the caller may write to some topic, or holds the right that Kafka once had for this */
    void requireWriter();

    /** @throws Denial which is also logged */
    void require(Operation operation, Resource resource);
}
