package io.tideline.security;

import com.google.common.base.Throwables;
import java.security.cert.CertificateException;
import java.util.Optional;

/** This end refused the other's certificate. The message is a clause that says why. */
public final class UntrustedCertificateException extends CertificateException {
    private static final long serialVersionUID = 1;

    UntrustedCertificateException(String reason, CertificateException refusal) {
        // The JDK picks the alert for the other end by what lies directly under this.
        super(reason, refusal.getCause() == null ? refusal : refusal.getCause());
    }

    /** The reason, if this is among the causes. */
    public static Optional<String> reasonIn(Throwable failure) {
        return Throwables.getCausalChain(failure).stream()
                .filter(UntrustedCertificateException.class::isInstance)
                .findFirst()
                .map(Throwable::getMessage);
    }
}
