package io.tideline.testkit.injvm;

import io.tideline.model.Address;
import io.tideline.server.BrokerEnvironment;
import io.tideline.server.BrokerServer;
import io.tideline.server.broker.Broker;
import io.tideline.server.memory.MemoryPlan;
import io.tideline.testkit.cluster.ClusterLinks;
import io.tideline.testkit.cluster.ClusterPlan;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.console.CommandFailure;
import io.tideline.testkit.network.Endpoint;
import io.tideline.testkit.network.Impairment;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** A broker in this JVM. It can be killed and paused only behind proxies, which keep its last words from the others. */
public final class InJvmBroker extends InJvmNode {
    private static final long MAX_HEAP_BYTES = 256 << 20;
    private static final long MAX_DIRECT_BYTES = 128 << 20;
    /** The broker counts on part of what its heap and direct memory leave of this for the page cache. */
    private static final long MACHINE_BYTES = 1 << 30;

    private final int id;
    private final ClusterPlan plan;
    private final Optional<ClusterLinks> links;
    /** A kill can also overtake a stop that has begun. */
    private final CompletableFuture<Void> killed = new CompletableFuture<>();

    private volatile @Nullable BrokerServer server;
    private volatile Optional<Long> lastSession = Optional.empty();

    // Guarded by this.
    private @Nullable Impairment pause;

    private InJvmBroker(int id, ClusterPlan plan, Optional<ClusterLinks> links) {
        super(Node.broker(id));
        this.id = id;
        this.plan = plan;
        this.links = links;
    }

    /** Returns at once. */
    public static InJvmBroker start(int id, ClusterPlan plan, Optional<ClusterLinks> links) {
        var broker = new InJvmBroker(id, plan, links);
        broker.launch();
        return broker;
    }

    /** Empty until the broker has joined its cluster. */
    public Optional<Broker> joined() {
        return Optional.ofNullable(server)
                .map(BrokerServer::broker)
                .filter(broker -> broker.partitions().hasView());
    }

    /** The ZooKeeper session that held this run's registration when it ended. */
    public Optional<Long> lastSession() {
        return lastSession;
    }

    @Override
    public boolean serves() {
        return joined().filter(Broker::isReady).isPresent();
    }

    @Override
    public synchronized void sendKill() {
        links.ifPresent(proxies -> proxies.network().takeDown(Endpoint.broker(id)));
        killed.complete(null);
        ending.complete(Ending.KILL);
        thaw();
    }

    /** Holds the broker's traffic and stops its loops, so that it wakes to overdue timers and old beliefs. */
    @Override
    public synchronized Impairment freeze() {
        BrokerServer running = server;
        if (links.isEmpty() || running == null) {
            throw new CommandFailure(
                    "A broker in this JVM can be paused only once it has started, and behind proxies.");
        }
        if (pause == null) {
            Impairment cut = links.get().isolate(id);
            var resumed = new CompletableFuture<Void>();
            running.loops().forEach(loop -> loop.execute(resumed::join));
            pause = Impairment.allOf(List.of(() -> resumed.complete(null), cut));
        }
        return this::thaw;
    }

    @Override
    public synchronized void thaw() {
        if (pause != null) {
            pause.heal();
            pause = null;
        }
    }

    @Override
    void run() throws IOException, InterruptedException {
        try {
            serve(BrokerServer.start(
                    plan.brokerSettings(id),
                    new BrokerEnvironment(memory(), new UnsyncedDisk(), links.map(OwnProxies::new))));
        } finally {
            links.ifPresent(proxies -> proxies.network().takeDown(Endpoint.broker(id)));
        }
    }

    private void serve(BrokerServer running) throws IOException, InterruptedException {
        server = running;
        killed.thenRun(running::skipHandOver);
        try {
            if (CompletableFuture.anyOf(ending, running.broker().fatalError()).join() == Ending.KILL) {
                running.halt();
            } else {
                thaw();
                running.close();
            }
            running.awaitStop();
        } finally {
            lastSession =
                    joined().map(broker -> broker.partitions().view().sessions().get(id));
            server = null;
            running.awaitThreads();
        }
    }

    /** The brokers of a cluster together may fill half of the JVM. These are limits, and nothing is set aside. */
    private MemoryPlan memory() {
        long share = Runtime.getRuntime().maxMemory() / 2 / plan.ports().brokers();
        return new MemoryPlan(MACHINE_BYTES, Math.min(share, MAX_HEAP_BYTES), Math.min(share, MAX_DIRECT_BYTES));
    }

    private final class OwnProxies implements BrokerEnvironment.Proxies {
        private final ClusterLinks proxies;

        OwnProxies(ClusterLinks proxies) {
            this.proxies = proxies;
        }

        @Override
        public void onListening(Map<String, Integer> ports) {
            synchronized (InJvmBroker.this) {
                if (!killed.isDone()) {
                    proxies.onBrokerListening(id, ports);
                }
            }
        }

        @Override
        public Address routeTo(Address advertised) {
            return proxies.route(id, advertised);
        }
    }
}
