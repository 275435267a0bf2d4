package io.tideline.server.http;

import io.tideline.coordinator.access.Operation;
import io.tideline.coordinator.access.Resource;
import io.tideline.model.Failure;
import io.tideline.server.access.Identity;
import io.tideline.server.door.Door;
import io.tideline.server.door.Visitor;
import io.tideline.v1.ErrorCode;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The authentication of one HTTP connection's requests, which need Describe on the cluster. It is confined to the
 * connection's event loop.
 */
final class Guard {
    private final Visitor visitor;
    private final Door door;

    Guard(Visitor visitor) {
        this.visitor = visitor;
        this.door = visitor.door();
    }

    boolean hasAdmitted() {
        return visitor.access().isPresent();
    }

    /** Calls either {@code serve} or {@code refuse}, perhaps after it has returned. */
    void check(@Nullable String authorization, Runnable serve, Consumer<Response> refuse) {
        if (!door.isEnforced()) {
            serve.run();
            return;
        }
        identify(authorization).whenComplete((identity, unknown) -> {
            Optional<Failure> refused =
                    unknown == null ? authorizationFailure(identity) : Optional.of((Failure) unknown);
            refused.map(Guard::responseTo).ifPresentOrElse(refuse, serve);
        });
    }

    private CompletableFuture<Identity> identify(@Nullable String authorization) {
        try {
            if (door.requiresCertificate() && visitor.certified().isEmpty()) {
                door.log().refused(visitor.host(), "it showed no certificate, and ssl.client.auth is required");
                throw new Failure(ErrorCode.AUTHENTICATION_FAILED, "This listener needs a client certificate.");
            }
            if (authorization != null) {
                return visitor.logIn(door.loginIn(authorization, visitor.host()));
            }
            Identity identity = door.withoutPassword(visitor.certified(), visitor.host());
            visitor.admit(identity);
            return CompletableFuture.completedFuture(identity);
        } catch (Failure refused) {
            return CompletableFuture.failedFuture(refused);
        }
    }

    private Optional<Failure> authorizationFailure(Identity identity) {
        try {
            door.authorizer().accessOf(identity, visitor.host()).require(Operation.DESCRIBE, Resource.CLUSTER);
            return Optional.empty();
        } catch (Failure refused) {
            return Optional.of(refused);
        }
    }

    private static Response responseTo(Failure refused) {
        return switch (refused.code()) {
            case AUTHENTICATION_FAILED ->
                Response.text(401, refused.getMessage())
                        .with("WWW-Authenticate", "Basic realm=\"Tideline\", charset=\"UTF-8\"")
                        .thenClose();
            case NOT_AUTHORIZED -> Response.text(403, refused.getMessage());
            default -> Response.text(503, refused.getMessage());
        };
    }
}
