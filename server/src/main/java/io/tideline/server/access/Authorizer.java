package io.tideline.server.access;

import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Requester;
import io.tideline.coordinator.access.Resource;
import io.tideline.coordinator.access.Words;
import java.util.function.Supplier;

/** The ACL authorizer, which gives each caller its {@link Access}. Thread-safe. */
public final class Authorizer {
    private final SecurityPolicy policy;
    private final Supplier<AccessRules> rules;
    private final RefusalLog log;

    /** @param rules throws a {@link Failure} until the broker has joined */
    public Authorizer(SecurityPolicy policy, Supplier<AccessRules> rules, RefusalLog log) {
        this.policy = policy;
        this.rules = rules;
        this.log = log;
    }

    public Access accessOf(Identity identity, String host) {
        return !policy.enforced() || identity.isBroker() || policy.superUsers().contains(identity.principal())
                ? Access.UNCHECKED
                : new Checked(new Requester(identity.principal(), host), rules);
    }

    /** Denies everything. It is for a connection that has not authenticated yet. */
    public Access noAccess(String host) {
        return new Checked(new Requester(Identity.ANONYMOUS.principal(), host), () -> AccessRules.NONE);
    }

    private final class Checked implements Access {
        private final Requester who;
        private final Supplier<AccessRules> currentRules;

        Checked(Requester who, Supplier<AccessRules> currentRules) {
            this.who = who;
            this.currentRules = currentRules;
        }

        @Override
        public boolean allows(Operation operation, Resource resource) {
            return currentRules.get().allows(who, operation, resource);
        }

        @Override
        public void requireWriter() {
            if (!currentRules.get().allowsOnAny(who, Operation.WRITE, Resource.Type.TOPIC)
                    && !allows(Operation.IDEMPOTENT_WRITE, Resource.CLUSTER)) {
                throw deny("write to any topic", Resource.Type.CLUSTER);
            }
        }

        @Override
        public void require(Operation operation, Resource resource) {
            if (!allows(operation, resource)) {
                throw deny(Words.of(operation) + " " + resource, resource.type());
            }
        }

        private Denial deny(String action, Resource.Type type) {
            log.refused(who.toString(), "it has no right to " + action);
            return new Denial(who.principal(), action, type);
        }
    }
}
