package io.tideline.server.security;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.ScramCredential;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.security.Credentials;
import io.tideline.security.SecurityProtocol;
import io.tideline.security.UntrustedCertificateException;
import io.tideline.server.access.AuthenticatedIdentity;
import io.tideline.server.access.CallerRights;
import io.tideline.v1.ErrorCode;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One connection, and who has proved to be behind it. Belongs to the channel's loop, unless a method says otherwise. */
public final class ConnectionAuthState {
    /** Long enough for the refusal to arrive, and to slow down guessing. */
    private static final long PARTING_MS = 250;

    /** @param verdict completes on the loop */
    private record Attempt(Credentials login, CompletableFuture<AuthenticatedIdentity> verdict) {}

    private final ListenerSecurity security;
    private final Channel channel;
    private final String host;
    private final Optional<SslHandler> tls;
    private final Set<ScramCredential> credentials = ConcurrentHashMap.newKeySet();
    private final PreAuthLimitHandler preAuthLimits;
    private Optional<AuthenticatedIdentity> certified = Optional.empty();
    private AuthenticatedIdentity admittedFirst = AuthenticatedIdentity.ANONYMOUS;
    private @Nullable CallerRights access;

    /** The password that is being checked, or that has just been found wrong. */
    private @Nullable Attempt attempt;

    ConnectionAuthState(ListenerSecurity security, Channel channel, Optional<SslHandler> tls) {
        this.security = security;
        this.channel = channel;
        this.host = ListenerSecurity.hostOf(channel.remoteAddress());
        this.tls = tls;
        this.preAuthLimits = new PreAuthLimitHandler(this::dismiss);
    }

    public ListenerSecurity security() {
        return security;
    }

    public Channel channel() {
        return channel;
    }

    /** The IP address that it connects from. */
    public String host() {
        return host;
    }

    /** The subject of the certificate that it showed, if any. */
    public Optional<AuthenticatedIdentity> certified() {
        return certified;
    }

    /** The rights of whoever was admitted first. Empty until somebody is. */
    public Optional<CallerRights> access() {
        return Optional.ofNullable(access);
    }

    /** Whose rights {@link #access} gives. Anonymous until somebody is admitted. */
    public AuthenticatedIdentity identity() {
        return admittedFirst;
    }

    /** Lifts the limits on strangers. The connection then lasts for as long as the identity's password does. */
    public void admit(AuthenticatedIdentity identity) {
        identity.credential().ifPresent(credentials::add);
        if (access == null) {
            admittedFirst = identity;
            access = security.authorizer().accessOf(identity, host);
            security.onKnown(this);
            preAuthLimits.leave();
        }
    }

    /**
     * Checks the password of one of the calls that share this connection, and admits its owner. The connection gets one
     * guess at a time, and a pause after a wrong one. Meanwhile, what a stranger has sent behind it waits in the socket.
     *
     * @return completes on the loop, perhaps already, and fails only with a {@link ApiException}
     */
    public CompletableFuture<AuthenticatedIdentity> logIn(Credentials login) {
        if (attempt != null && attempt.login().equals(login)) {
            return attempt.verdict();
        }
        Optional<AuthenticatedIdentity> recognized = security.authenticator()
                .recognize(login)
                .filter(known -> attempt == null
                        || known.credential().filter(credentials::contains).isPresent());
        if (recognized.isPresent()) {
            admit(recognized.get());
            return CompletableFuture.completedFuture(recognized.get());
        }
        return attempt == null
                ? check(login)
                : CompletableFuture.failedFuture(new ApiException(
                        ErrorCode.UNAVAILABLE, "Another password is being tried on this connection. Retry."));
    }

    /** It has given the brokers' secret, or been let into a service that only brokers use. */
    public void onBrokerCall() {
        security.onBrokerCall(channel);
    }

    /** After a failed attempt. A connection that others have been admitted on stays. */
    public void turnAway() {
        afterParting(() -> {
            if (access == null) {
                close();
            }
        });
    }

    void arrive() {
        if (security.protocol() == SecurityProtocol.PLAINTEXT) {
            admit(AuthenticatedIdentity.ANONYMOUS);
            return;
        }
        channel.pipeline().addLast(preAuthLimits);
        tls.ifPresent(handler -> {
            channel.pipeline().addLast(handler, new TlsFaults());
            handler.handshakeFuture().addListener(done -> onHandshake(handler, done.cause()));
        });
        security.onUnauthenticated(this);
    }

    /** Logs the reason and closes the connection. Any thread. */
    public void dismiss(String reason) {
        security.log().refused(host + " on the listener " + security.listener(), reason);
        close();
    }

    /** Any thread. The delay lets the answer to whoever changed their own password leave first. */
    void dismissIfOutdated() {
        credentials.stream()
                .filter(credential -> !security.authenticator().isCurrent(credential))
                .findAny()
                .ifPresent(old -> {
                    credentials.clear();
                    afterParting(
                            () -> dismiss(Acl.USER + old.key().user() + " has been deleted, or has a new password"));
                });
    }

    private CompletableFuture<AuthenticatedIdentity> check(Credentials login) {
        var verdict = new CompletableFuture<AuthenticatedIdentity>();
        attempt = new Attempt(login, verdict);
        preAuthLimits.bePatient();
        security.authenticator()
                .check(
                        login,
                        host,
                        Reply.of(
                                identity -> channel.eventLoop().execute(() -> {
                                    attempt = null;
                                    admit(identity);
                                    verdict.complete(identity);
                                }),
                                refused -> channel.eventLoop().execute(() -> {
                                    turnAway();
                                    afterParting(() -> attempt = null);
                                    verdict.completeExceptionally(refused);
                                })));
        return verdict;
    }

    private void afterParting(Runnable step) {
        channel.eventLoop().schedule(step, PARTING_MS, TimeUnit.MILLISECONDS);
    }

    private void close() {
        closeAtOnce(channel);
    }

    /** Past the protocol's handlers: gRPC takes a close for a request to finish the open calls, and a stream never ends. */
    static void closeAtOnce(Channel channel) {
        ChannelHandlerContext first = channel.pipeline().firstContext();
        if (first == null) {
            channel.close();
        } else {
            first.close();
        }
    }

    private void onHandshake(SslHandler handler, @Nullable Throwable failure) {
        if (failure == null) {
            certified = AuthenticatedIdentity.of(handler.engine().getSession());
            if (!security.protocol().usesPasswords() && (certified.isPresent() || !security.requiresCertificate())) {
                admit(certified.orElse(AuthenticatedIdentity.ANONYMOUS));
            }
        } else if (failure instanceof NotSslRecordException) {
            // Not its message, which quotes the bytes, and those may hold a password.
            security.log()
                    .refused(
                            host,
                            "it speaks plain text, and the listener %s needs TLS. Set security.protocol=%s in the client"
                                    .formatted(security.listener(), security.protocol()));
        } else if (failure instanceof SSLException
                && UntrustedCertificateException.reasonIn(failure).isEmpty()) {
            security.log().refused(host, "its TLS handshake failed: " + failure.getMessage());
        }
    }

    /** Keeps TLS's exceptions from the protocol, which would log them. One may quote what was sent, such as a password. */
    private final class TlsFaults extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            if (!(cause.getCause() instanceof SSLException fault)) {
                context.fireExceptionCaught(cause);
            } else if (tls.orElseThrow().handshakeFuture().isSuccess()) {
                dismiss("its TLS connection broke with an " + fault.getClass().getSimpleName());
            } else {
                // The end of the handshake is logged with its reason.
                close();
            }
        }
    }
}
