package io.tideline.server;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.liveness.ClusterClock;
import io.tideline.coordinator.cluster.store.StoreException;
import io.tideline.coordinator.cluster.store.ZooKeeperSecurity;
import io.tideline.coordinator.cluster.store.ZooKeeperStore;
import io.tideline.log.LogContext;
import io.tideline.log.config.LogSettings;
import io.tideline.log.manager.LogManager;
import io.tideline.log.producer.ProducerMemory;
import io.tideline.log.segment.PageCacheWindow;
import io.tideline.loop.Loop;
import io.tideline.server.broker.Broker;
import io.tideline.server.broker.ClientSessions;
import io.tideline.server.grpc.GrpcListener;
import io.tideline.server.grpc.PeerChannels;
import io.tideline.server.http.HttpListener;
import io.tideline.server.kafka.KafkaListeners;
import io.tideline.server.memory.ClientMemory;
import io.tideline.server.memory.MemoryPlan;
import io.tideline.server.memory.MemoryPlan.Budget;
import io.tideline.server.mirror.kafka.KafkaSource;
import io.tideline.server.monitor.ClusterMonitor;
import io.tideline.server.monitor.MetricsScrape;
import io.tideline.server.platform.BrokerConfig;
import io.tideline.server.platform.Platform;
import io.tideline.server.security.AddressQuotas;
import io.tideline.server.security.ListenerSecurity;
import io.tideline.server.security.SecurityContext;
import io.tideline.settings.Settings;
import io.tideline.thread.LoopThreads;
import io.tideline.wire.Dialer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.security.SecureRandom;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A broker process: a {@link Broker} together with its threads, listeners and ZooKeeper session. */
public final class BrokerServer implements AutoCloseable {
    private static final Logger LOG = LoggerFactory.getLogger(BrokerServer.class);
    private static final long HANDOVER_TIMEOUT_S = 10;
    private static final long STOP_TIMEOUT_S = 60;

    /**
     * The longest that a broker that has handed its partitions over goes on redirecting clients. A client learns of a new
     * leader only when it next sends, and never says that it has, so only the lack of clients ends this sooner.
     */
    private static final long LINGER_MS = 250;

    private static final long LINGER_POLL_MS = 5;

    private interface OpenListener {
        void close() throws InterruptedException;
    }

    private interface StopStep {
        void run() throws IOException, StoreException, InterruptedException, ExecutionException, TimeoutException;
    }

    private final BrokerThreads threads;
    private final PeerChannels peers;
    private final MeterRegistry meters;
    private final LogManager logs;
    private final ZooKeeperStore zooKeeper;
    private final Broker broker;
    private final SecurityContext securityContext;
    private final ClientSessions sessions;
    private final ClientMemory clientMemory;
    private final KafkaListeners kafka;
    private final List<OpenListener> listeners = new ArrayList<>();
    private final CompletableFuture<Void> handOverSkipped = new CompletableFuture<>();
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    private BrokerServer(
            BrokerConfig config,
            BrokerEnvironment environment,
            BrokerThreads threads,
            SecurityContext securityContext,
            ZooKeeperStore zooKeeper,
            LogManager logs,
            ClusterClock clock) {
        // Only the HTTP listener needs Prometheus's registry, which takes a while to load.
        this.meters = config.settings().get(BrokerSettings.LISTENERS).stream()
                        .anyMatch(listener -> listener.name().equals(BrokerRegistration.HTTP_LISTENER))
                ? MetricsScrape.newRegistry()
                : new SimpleMeterRegistry();
        this.securityContext = securityContext;
        this.threads = threads;
        this.logs = logs;
        this.zooKeeper = zooKeeper;
        Dialer dialer = securityContext.dialer();
        this.peers = new PeerChannels(
                environment
                        .proxies()
                        .map(proxies -> dialer.via(proxies::routeTo))
                        .orElse(dialer),
                threads.loops());
        Platform platform = new Platform(
                threads.forReplicas(),
                threads.coordination(),
                threads.heartbeats(),
                threads.workers(),
                threads.flushers(),
                threads.inflaters(),
                threads.largeInflaters(),
                logs,
                zooKeeper,
                peers,
                KafkaSource::new,
                new SecureRandom(),
                clock,
                System::nanoTime);
        this.broker = new Broker(config, platform, meters);
        this.sessions = new ClientSessions(broker);
        securityContext.start(() -> broker.partitions().view().access());
        this.clientMemory = new ClientMemory(
                config.memory(), config.settings().given(BrokerSettings.MAX_QUEUED_BYTES), System::nanoTime);
        clientMemory.registerMeters(meters);
        securityContext.registerMeters(meters);
        Future<?> sweeps = threads.loops()
                .group()
                .scheduleWithFixedDelay(clientMemory::sweep, 0, ClientMemory.SWEEP_INTERVAL_MS, TimeUnit.MILLISECONDS);
        listeners.add(() -> sweeps.cancel(false));
        this.kafka = new KafkaListeners(
                new KafkaListeners.Host(
                        sessions,
                        BrokerSettings.SET,
                        config.settings(),
                        config.settings().get(BrokerSettings.AUTO_CREATE)),
                threads.loops(),
                clientMemory,
                config.memory(),
                meters);
        listeners.add(kafka::close);
        broker.stallHandoff().disconnectClientsWith(kafka::disconnectClients);
    }

    /**
     * Returns once the logs are recovered and the listeners bound. The broker then joins its cluster in the background.
     *
     * @throws IOException with a message for the operator
     * @throws io.tideline.settings.SettingException if a setting is missing or invalid
     */
    public static BrokerServer start(Settings settings) throws IOException {
        return start(settings, BrokerEnvironment.ofThisProcess());
    }

    /** As {@link #start(Settings)}, for a broker that shares its JVM. */
    public static BrokerServer start(Settings settings, BrokerEnvironment environment) throws IOException {
        BrokerConfig config = BrokerSettings.toConfig(settings, environment.memory());
        SecurityContext securityContext = new SecurityContext(
                BrokerSettings.toSecurityPolicy(settings),
                settings.get(BrokerSettings.MAX_CONNECTIONS),
                new AddressQuotas(settings));
        ZooKeeperStore zooKeeper = new ZooKeeperStore(
                settings.get(BrokerSettings.ZOOKEEPER),
                settings.get(BrokerSettings.SESSION_TIMEOUT),
                ZooKeeperSecurity.from(settings));
        BrokerThreads threads = new BrokerThreads(
                settings.given(BrokerSettings.LOOPS).orElse(Runtime.getRuntime().availableProcessors()),
                settings.get(BrokerSettings.BLOCKING_THREADS));
        logMemoryPlan(config.memory());
        var clock = new ClusterClock(InstantSource.system(), System::nanoTime);
        var producerMemory = new ProducerMemory(
                config.memory().bytesFor(Budget.PRODUCER_STATE),
                settings.get(LogSettings.PRODUCER_RETRY_WINDOW),
                clock::uptimeMs);
        var warmData = new PageCacheWindow(config.memory().bytesFor(Budget.WARM_DATA));
        LogManager logs;
        try {
            logs = LogManager.open(
                    environment.disk(),
                    settings.get(BrokerSettings.LOG_DIRS),
                    config.id(),
                    new LogContext(clock, threads.logBackground(), warmData, producerMemory));
        } catch (IOException | RuntimeException e) {
            threads.shutDown();
            throw e;
        }
        BrokerServer server;
        try {
            server = new BrokerServer(config, environment, threads, securityContext, zooKeeper, logs, clock);
        } catch (RuntimeException | Error e) {
            logs.abandon();
            securityContext.close();
            threads.shutDown();
            throw e;
        }
        config.memory().register(Budget.WARM_DATA, server.meters, warmData::warmBytes);
        try {
            Map<String, Integer> ports = new HashMap<>();
            for (ListenerEndpoint listener : settings.get(BrokerSettings.LISTENERS)) {
                ports.put(
                        listener.name(),
                        server.bind(listener, environment.proxies().isPresent()));
            }
            environment.proxies().ifPresent(proxies -> proxies.onListening(ports));
        } catch (IOException | RuntimeException | Error e) {
            server.close();
            throw e;
        }
        server.broker.start();
        return server;
    }

    public Broker broker() {
        return broker;
    }

    /** Every loop on which the broker's timers and state machines run. */
    public List<Loop> loops() {
        return threads.allLoops();
    }

    /**
     * Returns after {@link #close} or {@link #halt}.
     *
     * @throws IOException if the broker had to stop by itself, or could not stop cleanly
     */
    public void awaitStop() throws IOException, InterruptedException {
        LoopThreads.checkMayBlock("wait for the broker to stop");
        try {
            CompletableFuture.anyOf(stopped, broker.fatalError()).get();
        } catch (ExecutionException e) {
            throw new IOException("The broker did not stop cleanly: " + e.getCause(), e);
        }
        if (broker.fatalError().isDone()) {
            close();
            throw new IOException(broker.fatalError().join());
        }
    }

    /** Hands leadership over, then flushes and closes the logs. Any thread may call it, any number of times. */
    @Override
    public void close() {
        end(true);
    }

    /**
     * Frees all that the broker holds, but hands nothing over, flushes nothing and leaves no mark of a clean shutdown.
     * Its ZooKeeper session is left to expire. With its links broken first, that is how a killed process ends.
     */
    public void halt() {
        end(false);
    }

    /** Keeps a {@link #close} on another thread from waiting for the controller. It returns at once. */
    public void skipHandOver() {
        handOverSkipped.complete(null);
    }

    /** Waits for the threads of a broker that has ended, which matters only in a JVM that lives on. */
    public void awaitThreads() throws IOException, InterruptedException {
        Duration timeout = Duration.ofSeconds(STOP_TIMEOUT_S);
        if (!threads.awaitTermination(timeout) || !zooKeeper.awaitThreads(timeout)) {
            throw new IOException("Threads of broker %d are still running.".formatted(broker.id()));
        }
    }

    /** Takes every step whatever became of those before, so that no port, lock or session outlives the broker. */
    private synchronized void end(boolean orderly) {
        LoopThreads.checkMayBlock("stop the broker");
        if (stopped.isDone()) {
            return;
        }
        List<Exception> failures = new ArrayList<>();
        if (orderly && !broker.fatalError().isDone()) {
            attempt(this::handOver, failures);
        }
        boolean idle = attempt(() -> broker.stopServing().get(STOP_TIMEOUT_S, TimeUnit.SECONDS), failures);
        // Leave before the ports close, or the other brokers would take a closed port for a crash and report it.
        attempt(orderly ? broker::leave : zooKeeper::abandon, failures);
        listeners.forEach(listener -> attempt(listener::close, failures));
        attempt(peers::close, failures);
        if (orderly && idle) {
            attempt(broker::close, failures);
        }
        // A log whose disk is stuck cannot be closed, and must stay locked for as long as a thread may write to it.
        if (idle) {
            attempt(logs::abandon, failures);
        }
        securityContext.close();
        threads.shutDown();
        if (failures.isEmpty()) {
            LOG.info("Broker {} has stopped", broker.id());
            stopped.complete(null);
            return;
        }
        failures.forEach(
                e -> LOG.error("Broker {} did not stop cleanly. Its next start may recover the logs.", broker.id(), e));
        stopped.completeExceptionally(failures.get(0));
        if (failures.stream().anyMatch(InterruptedException.class::isInstance)) {
            Thread.currentThread().interrupt();
        }
    }

    /** Returns whether the step succeeded. An interrupt ends only the step that it meets. */
    private static boolean attempt(StopStep step, List<Exception> failures) {
        try {
            step.run();
            return true;
        } catch (IOException
                | StoreException
                | InterruptedException
                | ExecutionException
                | TimeoutException
                | RuntimeException e) {
            failures.add(e);
            return false;
        }
    }

    private static void logMemoryPlan(MemoryPlan memory) {
        LOG.info("Memory plan: {}", memory.describe());
        if (!memory.fitsMachine()) {
            LOG.warn("The heap, direct memory and the JVM itself may need more memory than there is. "
                    + "Lower -Xmx or -XX:MaxDirectMemorySize, or give the broker more.");
        }
    }

    private void handOver() throws InterruptedException, ExecutionException {
        try {
            CompletableFuture.anyOf(broker.handOver(), handOverSkipped).get(HANDOVER_TIMEOUT_S, TimeUnit.SECONDS);
            long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(LINGER_MS);
            while (securityContext.hasClients() && System.nanoTime() - deadline < 0) {
                Thread.sleep(LINGER_POLL_MS);
            }
        } catch (TimeoutException e) {
            LOG.warn(
                    "No controller took over this broker's partitions within {} s. Stopping anyway.",
                    HANDOVER_TIMEOUT_S);
        }
    }

    /** Returns the port that it bound. */
    private int bind(ListenerEndpoint listener, boolean behindProxy) throws IOException {
        InetSocketAddress configured = listener.toBind();
        InetSocketAddress address = behindProxy ? new InetSocketAddress(configured.getAddress(), 0) : configured;
        int port = configured.getPort();
        ListenerSecurity security = securityContext.open(listener.name(), listener.speaksGrpc(), threads.inflaters());
        try {
            if (configured.isUnresolved()) {
                throw new IOException("the host is unknown");
            }
            switch (listener.speaksGrpc() ? BrokerRegistration.GRPC_LISTENER : listener.name()) {
                case BrokerRegistration.GRPC_LISTENER -> {
                    GrpcListener grpc = GrpcListener.bind(security, address, sessions, threads.loops(), clientMemory);
                    listeners.add(grpc::close);
                    port = grpc.port();
                }
                case BrokerRegistration.HTTP_LISTENER ->
                    listeners.add(HttpListener.bind(
                            security,
                            configured,
                            broker,
                            new ClusterMonitor(broker, peers, threads.workers()),
                            (PrometheusMeterRegistry) meters)::close);
                default -> port = kafka.bind(security, address);
            }
        } catch (IOException e) {
            Throwable cause = e.getCause() == null ? e : e.getCause();
            throw new IOException(
                    "Cannot listen on %s: %s. Free the port, or change the setting 'listeners'."
                            .formatted(listener, cause.getMessage()),
                    e);
        }
        LOG.info("Listening on {}, with {}", listener, security.protocol());
        return port;
    }
}
