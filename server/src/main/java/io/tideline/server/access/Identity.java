package io.tideline.server.access;

import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.Credential;
import java.util.Optional;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;

/**
 * The authenticated principal of a caller.
 *
 * @param credential what its password was checked against. The login is void once that is no longer stored
 */
public record Identity(String principal, Optional<Credential> credential) {
    public static final Identity ANONYMOUS = new Identity(Acl.USER + "ANONYMOUS", Optional.empty());

    /** A broker's principal is not of the form {@code User:…}, so that neither a user nor a certificate can have it. */
    static final Identity BROKER = new Identity("a broker", Optional.empty());

    static Identity of(Credential credential) {
        return new Identity(Acl.USER + credential.key().user(), Optional.of(credential));
    }

    /** The identity in the peer's TLS certificate. Empty if it showed none. */
    public static Optional<Identity> of(SSLSession session) {
        try {
            String subject = session.getPeerPrincipal().getName();
            return Optional.of(new Identity(Acl.USER + subject, Optional.empty()))
                    .filter(named -> !subject.isEmpty());
        } catch (SSLPeerUnverifiedException noCertificate) {
            return Optional.empty();
        }
    }

    public boolean isBroker() {
        return equals(BROKER);
    }
}
