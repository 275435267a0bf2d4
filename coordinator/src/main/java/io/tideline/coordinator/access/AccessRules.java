package io.tideline.coordinator.access;

import io.tideline.security.ScramCredential;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** An immutable snapshot of all credentials and ACLs, indexed so that authorization reads only the ACLs that match. */
public final class AccessRules {
    public static final AccessRules NONE = new AccessRules(List.of(), List.of());

    private final Map<ScramCredential.Key, ScramCredential> credentials = new TreeMap<>();
    private final Set<Acl> acls;
    private final Map<Acl, String> origins;
    private final Map<AccessResource, List<Acl>> literal = new HashMap<>();
    private final Map<AccessResource, List<Acl>> prefixed = new HashMap<>();
    private final int[] prefixLengths;

    public AccessRules(Collection<ScramCredential> credentials, Collection<Acl> acls) {
        this(credentials, acls, Map.of());
    }

    /** @param origins as {@link #originOf} gives them */
    public AccessRules(Collection<ScramCredential> credentials, Collection<Acl> acls, Map<Acl, String> origins) {
        this.origins = origins;
        credentials.forEach(credential -> this.credentials.put(credential.key(), credential));
        this.acls = Collections.unmodifiableSet(new LinkedHashSet<>(acls));
        for (Acl acl : acls) {
            (acl.prefixed() ? prefixed : literal)
                    .computeIfAbsent(acl.resource(), first -> new ArrayList<>())
                    .add(acl);
        }
        this.prefixLengths = prefixed.keySet().stream()
                .mapToInt(prefix -> prefix.name().length())
                .distinct()
                .sorted()
                .toArray();
    }

    /** All credentials, sorted by user and then by mechanism. */
    public Collection<ScramCredential> credentials() {
        return Collections.unmodifiableCollection(credentials.values());
    }

    public Optional<ScramCredential> credential(ScramCredential.Key key) {
        return Optional.ofNullable(credentials.get(key));
    }

    public Set<Acl> acls() {
        return acls;
    }

    /** The mirror that copied the ACL, and may remove it. Empty if an operator made it. */
    public Optional<String> originOf(Acl acl) {
        return Optional.ofNullable(origins.get(acl));
    }

    /** Whether some ACL allows the operation, and none denies it. */
    public boolean allows(Requester who, AccessOperation operation, AccessResource resource) {
        Decision decision = new Decision(who, operation);
        decision.consider(literal.get(resource));
        decision.consider(literal.get(new AccessResource(resource.type(), Acl.ANY)));
        for (int length : prefixLengths) {
            if (length > resource.name().length()) {
                break;
            }
            decision.consider(prefixed.get(
                    new AccessResource(resource.type(), resource.name().substring(0, length))));
        }
        return decision.allowed && !decision.denied;
    }

    /** Whether any ACL, for any principal and operation, names this resource. */
    public boolean covers(AccessResource resource) {
        return literal.containsKey(resource)
                || literal.containsKey(new AccessResource(resource.type(), Acl.ANY))
                || Arrays.stream(prefixLengths)
                        .filter(length -> length <= resource.name().length())
                        .anyMatch(length -> prefixed.containsKey(new AccessResource(
                                resource.type(), resource.name().substring(0, length))));
    }

    /** Whether the operation is allowed on at least one resource of this type. It scans every ACL. */
    public boolean allowsOnAny(Requester who, AccessOperation operation, AccessResource.Type type) {
        return acls.stream()
                .filter(acl -> !acl.deny() && acl.resource().type() == type && acl.decides(who, operation))
                // A prefix is tried with a longer name, since a denial of just that name leaves the others allowed.
                .anyMatch(acl -> allows(
                        who, operation, new AccessResource(type, acl.resource().name() + (acl.prefixed() ? " " : ""))));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return this == other
                || (other instanceof AccessRules rules
                        && credentials.equals(rules.credentials)
                        && acls.equals(rules.acls));
    }

    @Override
    public int hashCode() {
        return Objects.hash(credentials, acls);
    }

    @Override
    public String toString() {
        return "%d credentials and %d ACLs".formatted(credentials.size(), acls.size());
    }

    private static final class Decision {
        private final Requester who;
        private final AccessOperation operation;
        boolean allowed;
        boolean denied;

        Decision(Requester who, AccessOperation operation) {
            this.who = who;
            this.operation = operation;
        }

        void consider(@Nullable List<Acl> rules) {
            if (rules == null) {
                return;
            }
            for (Acl acl : rules) {
                if (acl.decides(who, operation)) {
                    denied |= acl.deny();
                    allowed |= !acl.deny();
                }
            }
        }
    }
}
