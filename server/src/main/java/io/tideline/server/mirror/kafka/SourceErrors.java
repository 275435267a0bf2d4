package io.tideline.server.mirror.kafka;

import com.google.common.base.Throwables;
import io.netty.handler.ssl.NotSslRecordException;
import io.tideline.model.Address;
import io.tideline.model.ApiException;
import io.tideline.security.UntrustedCertificateException;
import io.tideline.v1.ErrorCode;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletionException;
import javax.net.ssl.SSLHandshakeException;
import org.apache.kafka.common.protocol.Errors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The translation of what goes wrong with a source into failures that name the cause. */
final class SourceErrors {
    private static final Logger LOG = LoggerFactory.getLogger(SourceErrors.class);

    private SourceErrors() {}

    static ApiException unavailable(String message) {
        return new ApiException(ErrorCode.UNAVAILABLE, message);
    }

    /**
     * @param right what the request needs, as in {@code Describe on the cluster}
     * @throws ApiException unless the code stands for success
     */
    static void check(short code, String action, String right) {
        Errors error = Errors.forCode(code);
        switch (error) {
            case NONE -> {}
            case CLUSTER_AUTHORIZATION_FAILED, TOPIC_AUTHORIZATION_FAILED, GROUP_AUTHORIZATION_FAILED ->
                throw new ApiException(
                        ErrorCode.NOT_AUTHORIZED,
                        "The mirror's login may not %s. Allow it %s at the source.".formatted(action, right));
            default -> throw unavailable("The source answered a request to %s with %s.".formatted(action, error));
        }
    }

    static ApiException ofConnection(Address broker, Throwable cause) {
        List<Throwable> chain = Throwables.getCausalChain(cause);
        Throwable root = chain.stream()
                .filter(UntrustedCertificateException.class::isInstance)
                .findFirst()
                .orElseGet(() -> Throwables.getRootCause(cause));
        String why =
                Objects.requireNonNullElse(root.getMessage(), root.getClass().getSimpleName());
        // Netty's native transport puts the name of a system call first.
        why = why.replaceFirst("^\\w+\\(\\.\\.\\) failed[^:]*: ", "");
        if (chain.stream().anyMatch(NotSslRecordException.class::isInstance)) {
            return wrongProtocol(broker, "does not speak TLS");
        }
        if (root instanceof ClosedChannelException) {
            return wrongProtocol(broker, "closed the connection");
        }
        if (chain.stream().anyMatch(SSLHandshakeException.class::isInstance)) {
            return new ApiException(
                    ErrorCode.AUTHENTICATION_FAILED,
                    "The TLS handshake with the source at %s failed: %s. Check the ssl.* settings."
                            .formatted(broker, withoutPeriod(why)));
        }
        return unavailable(
                root instanceof UnknownHostException
                        ? "The source's host %s is unknown to this broker.".formatted(broker.host())
                        : "The source at %s cannot be reached: %s.".formatted(broker, withoutPeriod(why)));
    }

    static ApiException wrongProtocol(Address broker, String symptom) {
        return unavailable("The source at %s %s. Check the port and security.protocol.".formatted(broker, symptom));
    }

    /** The failure that a future ended with. Anything but an {@link ApiException} is a bug, or a senseless response. */
    static ApiException of(Throwable thrown) {
        Throwable cause =
                thrown instanceof CompletionException && thrown.getCause() != null ? thrown.getCause() : thrown;
        if (cause instanceof ApiException failure) {
            return failure;
        }
        LOG.error("A call to a mirror's source failed unexpectedly", cause);
        return new ApiException(ErrorCode.INTERNAL, "A call to the source failed unexpectedly. See the broker's log.");
    }

    private static String withoutPeriod(String text) {
        return text.endsWith(".") ? text.substring(0, text.length() - 1) : text;
    }
}
