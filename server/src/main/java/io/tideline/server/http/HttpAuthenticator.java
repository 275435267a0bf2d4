package io.tideline.server.http;

import io.tideline.coordinator.access.AccessOperation;
import io.tideline.coordinator.access.AccessResource;
import io.tideline.model.ApiException;
import io.tideline.server.access.AuthenticatedIdentity;
import io.tideline.server.security.ConnectionAuthState;
import io.tideline.server.security.ListenerSecurity;
import io.tideline.v1.ErrorCode;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The authentication of one HTTP connection's requests, which need Describe on the cluster. It is confined to the
 * connection's event loop.
 */
final class HttpAuthenticator {
    private final ConnectionAuthState authState;
    private final ListenerSecurity security;

    HttpAuthenticator(ConnectionAuthState authState) {
        this.authState = authState;
        this.security = authState.security();
    }

    boolean hasAdmitted() {
        return authState.access().isPresent();
    }

    /** Calls either {@code serve} or {@code refuse}, perhaps after it has returned. */
    void check(@Nullable String authorization, Runnable serve, Consumer<HttpReply> refuse) {
        if (!security.isEnforced()) {
            serve.run();
            return;
        }
        identify(authorization).whenComplete((identity, unknown) -> {
            Optional<ApiException> refused =
                    unknown == null ? authorizationFailure(identity) : Optional.of((ApiException) unknown);
            refused.map(HttpAuthenticator::responseTo).ifPresentOrElse(refuse, serve);
        });
    }

    private CompletableFuture<AuthenticatedIdentity> identify(@Nullable String authorization) {
        try {
            if (security.requiresCertificate() && authState.certified().isEmpty()) {
                security.log().refused(authState.host(), "it showed no certificate, and ssl.client.auth is required");
                throw new ApiException(ErrorCode.AUTHENTICATION_FAILED, "This listener needs a client certificate.");
            }
            if (authorization != null) {
                return authState.logIn(security.loginIn(authorization, authState.host()));
            }
            AuthenticatedIdentity identity = security.withoutPassword(authState.certified(), authState.host());
            authState.admit(identity);
            return CompletableFuture.completedFuture(identity);
        } catch (ApiException refused) {
            return CompletableFuture.failedFuture(refused);
        }
    }

    private Optional<ApiException> authorizationFailure(AuthenticatedIdentity identity) {
        try {
            security.authorizer()
                    .accessOf(identity, authState.host())
                    .require(AccessOperation.DESCRIBE, AccessResource.CLUSTER);
            return Optional.empty();
        } catch (ApiException refused) {
            return Optional.of(refused);
        }
    }

    private static HttpReply responseTo(ApiException refused) {
        return switch (refused.code()) {
            case AUTHENTICATION_FAILED ->
                HttpReply.text(401, refused.getMessage())
                        .with("WWW-Authenticate", "Basic realm=\"Tideline\", charset=\"UTF-8\"")
                        .thenClose();
            case NOT_AUTHORIZED -> HttpReply.text(403, refused.getMessage());
            default -> HttpReply.text(503, refused.getMessage());
        };
    }
}
