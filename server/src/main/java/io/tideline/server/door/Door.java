package io.tideline.server.door;

import com.google.common.base.Splitter;
import com.google.common.net.InetAddresses;
import io.netty.channel.Channel;
import io.netty.handler.ssl.ClientAuth;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslHandler;
import io.tideline.coordinator.cluster.view.Registration;
import io.tideline.model.Failure;
import io.tideline.security.Login;
import io.tideline.security.SecurityProtocol;
import io.tideline.server.access.Authenticator;
import io.tideline.server.access.Authorizer;
import io.tideline.server.access.Identity;
import io.tideline.server.access.RefusalLog;
import io.tideline.server.access.SecurityPolicy;
import io.tideline.v1.ErrorCode;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Executor;
import org.jspecify.annotations.Nullable;

/** One listener's rules for who comes in. Thread-safe. */
public final class Door {
    /** Above it the one that has waited longest is closed, so that idle strangers cannot keep everyone else out. */
    public static final int MAX_STRANGERS = 1_000;

    record Keeper(Authenticator authenticator, Authorizer authorizer, RefusalLog log, ConnectionQuotas quotas) {}

    record Encryption(SslContext context, Executor handshakes) {}

    private record Ends(
            @Nullable SocketAddress local, @Nullable SocketAddress remote) {}

    private final String listener;
    private final SecurityPolicy policy;
    private final Keeper keeper;
    private final Optional<Encryption> encryption;
    private final Map<Ends, Visitor> visitors = new ConcurrentHashMap<>();

    // Guarded by this.
    private final Set<Visitor> strangers = new LinkedHashSet<>();

    Door(String listener, SecurityPolicy policy, Keeper keeper, Optional<Encryption> encryption) {
        this.listener = listener;
        this.policy = policy;
        this.keeper = keeper;
        this.encryption = encryption;
    }

    public String listener() {
        return listener;
    }

    public SecurityProtocol protocol() {
        return policy.protocolOf(listener);
    }

    public boolean isEnforced() {
        return policy.enforced();
    }

    public boolean requiresCertificate() {
        return protocol().usesTls() && policy.clientAuth() == ClientAuth.REQUIRE;
    }

    public Authenticator authenticator() {
        return keeper.authenticator();
    }

    public Authorizer authorizer() {
        return keeper.authorizer();
    }

    public RefusalLog log() {
        return keeper.log();
    }

    /**
     * Who sends a gRPC call or an HTTP request that has no password.
     *
     * @throws Failure if it had to have one
     */
    public Identity withoutPassword(Optional<Identity> certified, String host) {
        if (certified.isEmpty() && policy.authenticates(listener)) {
            log().refused(host, "it gave neither a password nor a certificate");
            throw new Failure(ErrorCode.AUTHENTICATION_FAILED, "This listener needs a user and a password.");
        }
        return certified.orElse(Identity.ANONYMOUS);
    }

    /**
     * The password in an {@code authorization} header.
     *
     * @throws Failure if it is malformed, or this listener does not take it
     */
    public Login loginIn(String header, String host) {
        Optional<Login> login = Login.fromHeader(header)
                .filter(given -> given.user().equals(Login.BROKER)
                        ? listener.equals(Registration.GRPC_LISTENER)
                        : protocol() == SecurityProtocol.SASL_SSL);
        return login.orElseThrow(() -> {
            log().refused(host, "its authorization header is malformed, or not for the listener " + listener);
            return new Failure(
                    ErrorCode.AUTHENTICATION_FAILED,
                    "The authorization header is malformed, or this listener does not take it.");
        });
    }

    /** Whether there is room for a connection that has just been accepted, and has no loop yet. */
    public boolean admits(Channel accepted) {
        return keeper.quotas().admit(listener, accepted);
    }

    /** On the channel's loop, before its protocol adds any handler. */
    public Visitor receive(Channel channel) {
        Optional<SslHandler> tls =
                encryption.map(with -> with.context().newHandler(channel.alloc(), with.handshakes()));
        Visitor visitor = new Visitor(this, channel, tls);
        Ends ends = new Ends(channel.localAddress(), channel.remoteAddress());
        visitors.put(ends, visitor);
        channel.closeFuture().addListener(closed -> {
            visitors.remove(ends, visitor);
            onKnown(visitor);
        });
        visitor.arrive();
        return visitor;
    }

    /** Empty once the connection has closed. */
    public Optional<Visitor> visitorAt(@Nullable SocketAddress local, @Nullable SocketAddress remote) {
        return Optional.ofNullable(visitors.get(new Ends(local, remote)));
    }

    public static String hostOf(@Nullable SocketAddress address) {
        return address instanceof InetSocketAddress socket
                ? Splitter.on('%')
                        .splitToList(InetAddresses.toAddrString(socket.getAddress()))
                        .get(0)
                : "";
    }

    void onBrokerCall(Channel channel) {
        keeper.quotas().onBrokerCall(channel);
    }

    void onStranger(Visitor visitor) {
        Visitor oldest;
        synchronized (this) {
            strangers.add(visitor);
            if (strangers.size() <= MAX_STRANGERS) {
                return;
            }
            oldest = strangers.iterator().next();
            strangers.remove(oldest);
        }
        oldest.dismiss(MAX_STRANGERS + " connections were waiting to authenticate, and its own had waited longest");
    }

    synchronized void onKnown(Visitor visitor) {
        strangers.remove(visitor);
    }

    void dismissOutdated() {
        visitors.values().forEach(Visitor::dismissIfOutdated);
    }
}
