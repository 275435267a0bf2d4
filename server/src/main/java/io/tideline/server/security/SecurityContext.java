package io.tideline.server.security;

import io.micrometer.core.instrument.MeterRegistry;
import io.netty.handler.ssl.ClientAuth;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.tideline.coordinator.access.AccessRules;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.security.Tls;
import io.tideline.security.TlsFiles;
import io.tideline.server.access.Authenticator;
import io.tideline.server.access.Authorizer;
import io.tideline.server.access.RefusalLog;
import io.tideline.server.access.SecurityPolicy;
import io.tideline.wire.Dialer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The security state that a broker's listeners share. It creates a {@link ListenerSecurity} for each of them. */
public final class SecurityContext implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(SecurityContext.class);
    private static final long ROUND_MS = 1_000;
    private static final int MAX_WAITING_PASSWORDS = 256;

    private final SecurityPolicy policy;
    private final RefusalLog log = new RefusalLog();
    private final ConnectionQuotas quotas;
    private final AddressQuotas addresses;
    private final Map<TlsFiles, Tls> serving = new HashMap<>();
    private final Optional<Tls> calling;
    private final List<ListenerSecurity> listeners = new CopyOnWriteArrayList<>();

    // Neither executor starts a thread until it has work, so with security off there are none.
    private final ScheduledExecutorService rounds =
            Executors.newSingleThreadScheduledExecutor(new DefaultThreadFactory("security-reloader", true));
    private final ExecutorService hashing = new ThreadPoolExecutor(
            1,
            1,
            0,
            TimeUnit.SECONDS,
            new ArrayBlockingQueue<>(MAX_WAITING_PASSWORDS),
            new DefaultThreadFactory("authenticator", true));

    private final Authenticator authenticator;
    private final Authorizer authorizer;
    private volatile Supplier<AccessRules> rules = () -> AccessRules.NONE;

    /** @throws SettingException if the TLS files cannot be used */
    public SecurityContext(SecurityPolicy policy, int maxConnections, AddressQuotas addresses) {
        this.addresses = addresses;
        this.quotas = new ConnectionQuotas(ConnectionQuotas.limitOfThisProcess(), maxConnections, log);
        this.policy = policy;
        policy.tlsFiles()
                .forEach(files -> serving.put(files, new Tls(files, reason -> log.refused("a client", reason))));
        this.calling = policy.tlsFilesAsCaller().map(Tls::new);
        this.authenticator = new Authenticator(policy, () -> rules.get(), hashing, log);
        this.authorizer = new Authorizer(policy, () -> rules.get(), log);
    }

    /** Returns the dialer with which this broker connects to the others. */
    public Dialer dialer() {
        return calling.map(tls -> Dialer.over(tls, policy.brokerLogin()))
                .orElseGet(() -> Dialer.withoutTls(policy.brokerLogin()));
    }

    /** Whether any connection of a Kafka or gRPC client is open. */
    public boolean hasClients() {
        return quotas.hasClients();
    }

    public void registerMeters(MeterRegistry meters) {
        quotas.registerMeters(meters);
    }

    /**
     * @param current throws an {@code ApiException} until the broker has joined
     */
    public void start(Supplier<AccessRules> current) {
        rules = current;
        if (policy.enforced() || !serving.isEmpty()) {
            rounds.scheduleWithFixedDelay(this::makeRound, ROUND_MS, ROUND_MS, TimeUnit.MILLISECONDS);
        }
    }

    /**
     * @param handshakes runs the cryptography of TLS handshakes, which would hold up a loop
     */
    public ListenerSecurity open(String listener, boolean grpc, Executor handshakes) {
        Optional<Tls> tls = policy.of(listener).tls().map(serving::get);
        ListenerSecurity security = new ListenerSecurity(
                listener,
                policy,
                new ListenerSecurity.Gate(authenticator, authorizer, log, quotas, addresses),
                tls.map(own ->
                        new ListenerSecurity.Encryption(own.forServer(clientAuthOf(listener), grpc), handshakes)));
        listeners.add(security);
        return security;
    }

    @Override
    public void close() {
        rounds.shutdown();
        hashing.shutdown();
    }

    /**
     * A health probe has no certificate, so the HTTP listener checks for one for each request, not in the handshake.
     */
    private ClientAuth clientAuthOf(String listener) {
        ClientAuth wanted = policy.of(listener).clientAuth();
        return listener.equals(BrokerRegistration.HTTP_LISTENER) && wanted == ClientAuth.REQUIRE
                ? ClientAuth.OPTIONAL
                : wanted;
    }

    private void makeRound() {
        try {
            listeners.forEach(ListenerSecurity::dismissOutdated);
            serving.values().forEach(Tls::refresh);
            calling.ifPresent(Tls::refresh);
        } catch (RuntimeException e) {
            LOG.error("Passwords or certificates could not be looked over", e);
        }
    }
}
