package io.tideline.server.door;

import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandler;
import io.tideline.coordinator.access.Acl;
import io.tideline.coordinator.access.Credential;
import io.tideline.model.Failure;
import io.tideline.replication.loop.Reply;
import io.tideline.security.Login;
import io.tideline.security.SecurityProtocol;
import io.tideline.security.UntrustedCertificateException;
import io.tideline.server.access.Access;
import io.tideline.server.access.Identity;
import io.tideline.v1.ErrorCode;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** One connection, and who has proved to be behind it. Belongs to the channel's loop, unless a method says otherwise. */
public final class Visitor {
    /** Long enough for the refusal to arrive, and to slow down guessing. */
    private static final long PARTING_MS = 250;

    /** @param verdict completes on the loop */
    private record Attempt(Login login, CompletableFuture<Identity> verdict) {}

    private final Door door;
    private final Channel channel;
    private final String host;
    private final Optional<SslHandler> tls;
    private final Set<Credential> credentials = ConcurrentHashMap.newKeySet();
    private final Vestibule vestibule;
    private Optional<Identity> certified = Optional.empty();
    private Identity admittedFirst = Identity.ANONYMOUS;
    private @Nullable Access access;

    /** The password that is being checked, or that has just been found wrong. */
    private @Nullable Attempt attempt;

    Visitor(Door door, Channel channel, Optional<SslHandler> tls) {
        this.door = door;
        this.channel = channel;
        this.host = Door.hostOf(channel.remoteAddress());
        this.tls = tls;
        this.vestibule = new Vestibule(this::dismiss);
    }

    public Door door() {
        return door;
    }

    public Channel channel() {
        return channel;
    }

    /** The IP address that it connects from. */
    public String host() {
        return host;
    }

    /** The subject of the certificate that it showed, if any. */
    public Optional<Identity> certified() {
        return certified;
    }

    /** The rights of whoever was admitted first. Empty until somebody is. */
    public Optional<Access> access() {
        return Optional.ofNullable(access);
    }

    /** Whose rights {@link #access} gives. Anonymous until somebody is admitted. */
    public Identity identity() {
        return admittedFirst;
    }

    /** Lifts the limits on strangers. The connection then lasts for as long as the identity's password does. */
    public void admit(Identity identity) {
        identity.credential().ifPresent(credentials::add);
        if (access == null) {
            admittedFirst = identity;
            access = door.authorizer().accessOf(identity, host);
            door.onKnown(this);
            vestibule.leave();
        }
    }

    /**
     * Checks the password of one of the calls that share this connection, and admits its owner. The connection gets one
     * guess at a time, and a pause after a wrong one. Meanwhile, what a stranger has sent behind it waits in the socket.
     *
     * @return completes on the loop, perhaps already, and fails only with a {@link Failure}
     */
    public CompletableFuture<Identity> logIn(Login login) {
        if (attempt != null && attempt.login().equals(login)) {
            return attempt.verdict();
        }
        Optional<Identity> recognized = door.authenticator()
                .recognize(login)
                .filter(known -> attempt == null
                        || known.credential().filter(credentials::contains).isPresent());
        if (recognized.isPresent()) {
            admit(recognized.get());
            return CompletableFuture.completedFuture(recognized.get());
        }
        return attempt == null
                ? check(login)
                : CompletableFuture.failedFuture(new Failure(
                        ErrorCode.UNAVAILABLE, "Another password is being tried on this connection. Retry."));
    }

    /** It has given the brokers' secret, or been let into a service that only brokers use. */
    public void onBrokerCall() {
        door.onBrokerCall(channel);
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
        if (door.protocol() == SecurityProtocol.PLAINTEXT) {
            admit(Identity.ANONYMOUS);
            return;
        }
        channel.pipeline().addLast(vestibule);
        tls.ifPresent(handler -> {
            channel.pipeline().addLast(handler, new TlsFaults());
            handler.handshakeFuture().addListener(done -> onHandshake(handler, done.cause()));
        });
        door.onStranger(this);
    }

    /** Logs the reason and closes the connection. Any thread. */
    public void dismiss(String reason) {
        door.log().refused(host + " on the listener " + door.listener(), reason);
        close();
    }

    /** Any thread. The delay lets the answer to whoever changed their own password leave first. */
    void dismissIfOutdated() {
        credentials.stream()
                .filter(credential -> !door.authenticator().isCurrent(credential))
                .findAny()
                .ifPresent(old -> {
                    credentials.clear();
                    afterParting(
                            () -> dismiss(Acl.USER + old.key().user() + " has been deleted, or has a new password"));
                });
    }

    private CompletableFuture<Identity> check(Login login) {
        var verdict = new CompletableFuture<Identity>();
        attempt = new Attempt(login, verdict);
        vestibule.bePatient();
        door.authenticator()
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
            certified = Identity.of(handler.engine().getSession());
            if (!door.protocol().usesPasswords() && (certified.isPresent() || !door.requiresCertificate())) {
                admit(certified.orElse(Identity.ANONYMOUS));
            }
        } else if (failure instanceof NotSslRecordException) {
            // Not its message, which quotes the bytes, and those may hold a password.
            door.log()
                    .refused(
                            host,
                            "it speaks plain text, and the listener %s needs TLS. Set security.protocol=%s in the client"
                                    .formatted(door.listener(), door.protocol()));
        } else if (failure instanceof SSLException
                && UntrustedCertificateException.reasonIn(failure).isEmpty()) {
            door.log().refused(host, "its TLS handshake failed: " + failure.getMessage());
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
