package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.Credential;
import io.tideline.coordinator.cluster.store.Write;
import io.tideline.coordinator.cluster.view.AccessValues;
import io.tideline.coordinator.cluster.view.ClusterView;
import io.tideline.coordinator.cluster.view.Paths;
import io.tideline.model.Failure;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A request to change credentials and ACLs. Its writes need no version check: a znode is named after its whole ACL, or
 * after its user and mechanism, and only the controller writes it.
 */
public record ChangeAccess(AccessChange change) implements AdminRequest {
    private static final int MAX_CREDENTIALS = 50_000;
    private static final int MAX_ACLS = 100_000;

    @Override
    public List<Write> next(ClusterView view, int defaultMinInSync) {
        AccessRules stored = view.access();
        List<Write> credentials = credentialWrites(stored);
        List<Write> acls = aclWrites(stored);
        checkRoom(stored.credentials().size(), credentials, MAX_CREDENTIALS, "credentials");
        checkRoom(stored.acls().size(), acls, MAX_ACLS, "ACLs");
        return Stream.concat(credentials.stream(), acls.stream()).toList();
    }

    private List<Write> credentialWrites(AccessRules stored) {
        List<Write> writes = new ArrayList<>();
        change.drop().stream()
                .distinct()
                .filter(key -> stored.credential(key).isPresent())
                .forEach(key -> writes.add(new Write.Delete(Paths.credential(key), Write.ANY_VERSION)));
        for (Credential credential : change.put()) {
            Optional<Credential> old = stored.credential(credential.key());
            String path = Paths.credential(credential.key());
            if (old.isEmpty()) {
                writes.add(Write.Create.persistent(path, AccessValues.of(credential)));
            } else if (!old.get().equals(credential)) {
                writes.add(new Write.Update(path, AccessValues.of(credential), Write.ANY_VERSION));
            }
        }
        return writes;
    }

    /** Denials are added first and removed last, so a change of several transactions never allows too much midway. */
    private List<Write> aclWrites(AccessRules stored) {
        Stream<Write> adding = change.add().stream()
                .distinct()
                .filter(acl -> !stored.acls().contains(acl))
                .sorted(Comparator.comparing(Acl::deny).reversed())
                .map(acl -> Write.Create.persistent(Paths.acl(acl), AccessValues.of(acl)));
        Stream<Write> removing = change.remove().stream()
                .distinct()
                .filter(stored.acls()::contains)
                .sorted(Comparator.comparing(Acl::deny))
                .map(acl -> new Write.Delete(Paths.acl(acl), Write.ANY_VERSION));
        return Stream.concat(adding, removing).toList();
    }

    private static void checkRoom(int present, List<Write> writes, int limit, String what) {
        long added = writes.stream().filter(Write.Create.class::isInstance).count();
        if (added > 0 && present + added > limit) {
            throw new Failure(
                    ErrorCode.INVALID_REQUEST,
                    "A cluster holds at most %,d %s. Delete some first.".formatted(limit, what));
        }
    }
}
