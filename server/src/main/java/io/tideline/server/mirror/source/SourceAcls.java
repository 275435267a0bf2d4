package io.tideline.server.mirror.source;

import io.tideline.coordinator.access.Acl;
import java.util.List;
import java.util.Set;

/**
 * The ACLs of a source.
 *
 * @param enforced false if the source has no authorizer, and so no ACLs
 * @param unsupported those that cannot be stated here, such as ACLs of delegation tokens
 */
public record SourceAcls(boolean enforced, Set<Acl> acls, List<Unsupported> unsupported) {
    public static final SourceAcls NOT_ENFORCED = new SourceAcls(false, Set.of(), List.of());

    public record Unsupported(String description, boolean deny) {}
}
