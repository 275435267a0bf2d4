package io.tideline.coordinator.access;

import io.tideline.model.ApiException;
import io.tideline.security.Credentials;
import io.tideline.security.ScramCredential;
import io.tideline.security.ScramMechanism;
import io.tideline.v1.ErrorCode;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** An idempotent change to the stored credentials and ACLs. */
public record AccessChange(List<ScramCredential> put, List<ScramCredential.Key> drop, List<Acl> add, List<Acl> remove) {
    /**
     * @throws ApiException if the change both stores and removes one thing, so that it could never be complete
     */
    public AccessChange {
        Set<ScramCredential.Key> keys = new HashSet<>(drop);
        if (!put.stream().allMatch(credential -> keys.add(credential.key()))
                || !Collections.disjoint(new HashSet<>(add), remove)) {
            throw new ApiException(ErrorCode.INVALID_REQUEST, "The change contradicts itself. Nothing was changed.");
        }
    }

    public static AccessChange ofCredentials(List<ScramCredential> put, List<ScramCredential.Key> drop) {
        return new AccessChange(put, drop, List.of(), List.of());
    }

    /** Gives a user this password, for every mechanism. */
    public static AccessChange ofPassword(Credentials login) {
        return ofCredentials(
                Stream.of(ScramMechanism.values())
                        .map(mechanism -> ScramCredential.ofPassword(
                                new ScramCredential.Key(login.user(), mechanism), login.password()))
                        .toList(),
                List.of());
    }

    public static AccessChange ofAcls(List<Acl> add, List<Acl> remove) {
        return new AccessChange(List.of(), List.of(), add, remove);
    }
}
