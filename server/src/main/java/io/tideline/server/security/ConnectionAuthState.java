package io.tideline.server.security;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.tideline.coordinator.access.Acl;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.security.Credentials;
import io.tideline.security.ScramCredential;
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
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.jspecify.annotations.Nullable;

/** The authentication state of one connection. Use it on the channel's loop, unless a method says otherwise. */
public final class ConnectionAuthState {
    /** The delay before a refused connection closes. It lets the error arrive, and slows down password guessing. */
    private static final long CLOSE_DELAY_MS = 250;

    /** A password check, whose result completes on the loop. */
    private record Attempt(Credentials login, CompletableFuture<AuthenticatedIdentity> result) {}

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

    /** The client's IP address. */
    public String host() {
        return host;
    }

    /** The subject of the client's certificate, if it sent one. */
    public Optional<AuthenticatedIdentity> certified() {
        return certified;
    }

    /** The rights of the first identity that authenticated on this connection, if any has. */
    public Optional<CallerRights> access() {
        return Optional.ofNullable(access);
    }

    /** The identity whose rights {@link #access} gives. It is anonymous until one has authenticated. */
    public AuthenticatedIdentity identity() {
        return admittedFirst;
    }

    /** Lifts the pre-authentication limits. The connection then stays open while the identity's password is valid. */
    public void admit(AuthenticatedIdentity identity) {
        identity.credential().ifPresent(credentials::add);
        if (access == null) {
            admittedFirst = identity;
            access = security.authorizer().accessOf(identity, host);
            security.onAuthenticatedOrClosed(this);
            preAuthLimits.leave();
        }
    }

    /**
     * Checks the password of one of the calls that share this connection, and admits its user. The connection gets one
     * guess at a time, and a pause after a wrong one. Meanwhile, whatever else an unauthenticated client has sent waits
     * in the socket.
     *
     * @return completes on the loop, perhaps already, and fails only with an {@link ApiException}
     */
    public CompletableFuture<AuthenticatedIdentity> logIn(Credentials login) {
        if (attempt != null && attempt.login().equals(login)) {
            return attempt.result();
        }
        Optional<AuthenticatedIdentity> recognized = security.authenticator()
                .recognize(login, security.policy().forBasic())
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

    /** Notes that the peer is a broker: it gave the brokers' secret, or was allowed to call a brokers-only service. */
    public void onBrokerCall() {
        security.onBrokerCall(channel);
    }

    /** Closes the connection after a failed login, unless another login on it has succeeded. */
    public void rejectLogin() {
        afterCloseDelay(() -> {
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

    /** Closes the connection if its password has changed, after a delay that lets a response leave. Any thread. */
    void dismissIfOutdated() {
        credentials.stream()
                .filter(credential -> !security.authenticator().isCurrent(credential))
                .findAny()
                .ifPresent(old -> {
                    credentials.clear();
                    afterCloseDelay(
                            () -> dismiss(Acl.USER + old.key().user() + " has been deleted, or has a new password"));
                });
    }

    private CompletableFuture<AuthenticatedIdentity> check(Credentials login) {
        var result = new CompletableFuture<AuthenticatedIdentity>();
        attempt = new Attempt(login, result);
        preAuthLimits.pauseWhenFull();
        security.authenticator()
                .check(
                        login,
                        security.policy().forBasic(),
                        host,
                        Reply.of(
                                identity -> channel.eventLoop().execute(() -> {
                                    attempt = null;
                                    admit(identity);
                                    result.complete(identity);
                                }),
                                refused -> channel.eventLoop().execute(() -> {
                                    rejectLogin();
                                    afterCloseDelay(() -> attempt = null);
                                    result.completeExceptionally(refused);
                                })));
        return result;
    }

    private void afterCloseDelay(Runnable step) {
        channel.eventLoop().schedule(step, CLOSE_DELAY_MS, TimeUnit.MILLISECONDS);
    }

    private void close() {
        closeAtOnce(channel);
    }

    /** Closes the socket directly. On a normal close gRPC would wait for the open calls, and a stream never ends. */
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
            Optional<String> subject = subjectOf(handler.engine().getSession());
            certified = subject.flatMap(security.policy().principals()::userOf).map(AuthenticatedIdentity::ofUser);
            if (subject.isPresent()
                    && certified.isEmpty()
                    && !security.protocol().usesPasswords()) {
                dismiss("no rule of ssl.principal.mapping.rules matches " + subject.get());
            } else if (!security.protocol().usesPasswords()
                    && (certified.isPresent() || !security.requiresCertificate())) {
                admit(certified.orElse(AuthenticatedIdentity.ANONYMOUS));
            }
        } else if (failure instanceof NotSslRecordException) {
            // The exception's message is not logged: it quotes the bytes, which may hold a password.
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

    /** The subject of the peer's certificate. Empty if it showed none. */
    private static Optional<String> subjectOf(SSLSession session) {
        try {
            return Optional.of(session.getPeerPrincipal().getName()).filter(subject -> !subject.isEmpty());
        } catch (SSLPeerUnverifiedException noCertificate) {
            return Optional.empty();
        }
    }

    /** A handler that keeps TLS exceptions from the protocol, which would log them. They may quote a password. */
    private final class TlsFaults extends ChannelInboundHandlerAdapter {
        @Override
        public void exceptionCaught(ChannelHandlerContext context, Throwable cause) {
            if (!(cause.getCause() instanceof SSLException fault)) {
                context.fireExceptionCaught(cause);
            } else if (tls.orElseThrow().handshakeFuture().isSuccess()) {
                dismiss("its TLS connection broke with an " + fault.getClass().getSimpleName());
            } else {
                // onHandshake logs why the handshake failed.
                close();
            }
        }
    }
}
