package io.tideline.security;

import com.google.common.base.Throwables;
import java.security.cert.CertificateException;
import java.util.Optional;

/** The rejection of a peer's certificate by this process. The message is a clause that says why. */
public final class UntrustedCertificateException extends CertificateException {
    private static final long serialVersionUID = 1;

    UntrustedCertificateException(String reason, CertificateException refusal) {
        // The JDK picks the TLS alert for the peer by this exception's direct cause.
        super(reason, refusal.getCause() == null ? refusal : refusal.getCause());
    }

    /** The reason for the rejection, if an exception of this class is among the causes of {@code failure}. */
    public static Optional<String> reasonIn(Throwable failure) {
        return Throwables.getCausalChain(failure).stream()
                .filter(UntrustedCertificateException.class::isInstance)
                .findFirst()
                .map(Throwable::getMessage);
    }
}
