package io.tideline.server.access;

import io.tideline.coordinator.access.Acl;
import io.tideline.security.ScramCredential;
import java.util.Optional;

/**
 * The authenticated principal of a caller.
 *
 * @param credential what its password was checked against. The login is void once that is no longer stored
 */
public record AuthenticatedIdentity(String principal, Optional<ScramCredential> credential) {
    public static final AuthenticatedIdentity ANONYMOUS =
            new AuthenticatedIdentity(Acl.USER + "ANONYMOUS", Optional.empty());

    /** A broker's principal is not of the form {@code User:…}, so that neither a user nor a certificate can have it. */
    static final AuthenticatedIdentity BROKER = new AuthenticatedIdentity("a broker", Optional.empty());

    static AuthenticatedIdentity of(ScramCredential credential) {
        return new AuthenticatedIdentity(Acl.USER + credential.key().user(), Optional.of(credential));
    }

    /** The identity of a user without a stored credential: one from a certificate, or from the settings file. */
    public static AuthenticatedIdentity ofUser(String name) {
        return new AuthenticatedIdentity(Acl.USER + name, Optional.empty());
    }

    public boolean isBroker() {
        return equals(BROKER);
    }
}
