package io.tideline.coordinator.cluster.controller;

import io.tideline.coordinator.access.AccessChange;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.cluster.image.AccessValues;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.model.ApiException;
import io.tideline.security.ScramCredential;
import io.tideline.v1.ErrorCode;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * A request to change credentials and ACLs. Its writes need no version check: a znode is named after its whole ACL, or
 * after its user and mechanism, and only the controller writes it.
 *
 * @param origin the mirror that adds the ACLs, if one does
 */
public record ChangeAccess(AccessChange change, Optional<String> origin) implements AdminRequest {
    private static final int MAX_CREDENTIALS = 50_000;
    private static final int MAX_ACLS = 100_000;

    public ChangeAccess(AccessChange change) {
        this(change, Optional.empty());
    }

    @Override
    public List<StoreWrite> next(MetadataImage view, int defaultMinInSync) {
        AccessRules stored = view.access();
        List<StoreWrite> credentials = credentialWrites(stored);
        List<StoreWrite> acls = aclWrites(stored);
        checkRoom(stored.credentials().size(), credentials, MAX_CREDENTIALS, "credentials");
        checkRoom(stored.acls().size(), acls, MAX_ACLS, "ACLs");
        return Stream.concat(credentials.stream(), acls.stream()).toList();
    }

    private List<StoreWrite> credentialWrites(AccessRules stored) {
        List<StoreWrite> writes = new ArrayList<>();
        change.drop().stream()
                .distinct()
                .filter(key -> stored.credential(key).isPresent())
                .forEach(key -> writes.add(new StoreWrite.Delete(ZnodePaths.credential(key), StoreWrite.ANY_VERSION)));
        for (ScramCredential credential : change.put()) {
            Optional<ScramCredential> old = stored.credential(credential.key());
            String path = ZnodePaths.credential(credential.key());
            if (old.isEmpty()) {
                writes.add(StoreWrite.Create.persistent(path, AccessValues.of(credential)));
            } else if (!old.get().equals(credential)) {
                writes.add(new StoreWrite.Update(path, AccessValues.of(credential), StoreWrite.ANY_VERSION));
            }
        }
        return writes;
    }

    /** Denials are added first and removed last, so a change of several transactions never allows too much midway. */
    private List<StoreWrite> aclWrites(AccessRules stored) {
        Stream<StoreWrite> adding = change.add().stream()
                .distinct()
                .filter(acl -> !stored.acls().contains(acl))
                .sorted(Comparator.comparing(Acl::deny).reversed())
                .map(acl -> StoreWrite.Create.persistent(ZnodePaths.acl(acl), AccessValues.of(acl, origin)));
        Stream<StoreWrite> removing = change.remove().stream()
                .distinct()
                .filter(stored.acls()::contains)
                .sorted(Comparator.comparing(Acl::deny))
                .map(acl -> new StoreWrite.Delete(ZnodePaths.acl(acl), StoreWrite.ANY_VERSION));
        return Stream.concat(adding, removing).toList();
    }

    private static void checkRoom(int present, List<StoreWrite> writes, int limit, String what) {
        long added = writes.stream().filter(StoreWrite.Create.class::isInstance).count();
        if (added > 0 && present + added > limit) {
            throw new ApiException(
                    ErrorCode.INVALID_REQUEST,
                    "A cluster holds at most %,d %s. Delete some first.".formatted(limit, what));
        }
    }
}
