package io.tideline.server.monitor;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.internal.Report;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.server.broker.Broker;
import io.tideline.server.status.SingleFlightCache;
import io.tideline.thread.LoopThreads;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.TimeoutException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The collector of every live broker's status report, for metrics and the status page. It asks at most twice a second,
 * however many callers there are. Thread-safe.
 */
public final class ClusterMonitor {
    private static final Logger LOG = LoggerFactory.getLogger(ClusterMonitor.class);
    private static final Duration FRESH_FOR = Duration.ofMillis(500);

    public interface Network {
        /** Answers or fails within {@code BrokerStatusReporter.DEADLINE_MS}. */
        void askForReport(BrokerRegistration broker, Reply<Report> reply);
    }

    private final Broker broker;
    private final Network network;
    private final SingleFlightCache<ClusterSnapshot> snapshot;
    private final SingleFlightCache<StatusFeed> feed;

    /**
     * @param executor runs the collection, which blocks
     */
    public ClusterMonitor(Broker broker, Network network, Executor executor) {
        this.broker = broker;
        this.network = network;
        this.snapshot = new SingleFlightCache<>(FRESH_FOR, () -> CompletableFuture.supplyAsync(this::take, executor));
        this.feed = new SingleFlightCache<>(
                FRESH_FOR, () -> snapshot.get().thenApplyAsync(taken -> new StatusFeed(broker.id(), taken), executor));
    }

    /**
     * The status page's JSON. Blocks.
     *
     * @throws ApiException until the broker has joined
     */
    public String status(String filter) {
        return await(feed).toJson(filter);
    }

    /** Returns a recent snapshot. It blocks, and throws an {@link ApiException} until the broker has joined. */
    ClusterSnapshot snapshot() {
        return await(snapshot);
    }

    private static <T> T await(SingleFlightCache<T> recent) {
        LoopThreads.checkMayBlock("wait for the brokers' reports");
        try {
            return recent.get().join();
        } catch (CompletionException e) {
            throw e.getCause() instanceof ApiException failure ? failure : e;
        }
    }

    private ClusterSnapshot take() {
        Map<Integer, CompletableFuture<Report>> asked = new TreeMap<>();
        for (BrokerRegistration peer : broker.partitions().view().liveBrokers()) {
            if (peer.id() != broker.id()) {
                CompletableFuture<Report> answer = new CompletableFuture<>();
                network.askForReport(peer, Reply.of(answer::complete, answer::completeExceptionally));
                asked.put(peer.id(), answer);
            }
        }
        asked.put(broker.id(), broker.reporter().report());
        Map<Integer, Report> reports = new TreeMap<>();
        asked.forEach((id, answer) -> {
            try {
                reports.put(id, answer.join());
            } catch (CompletionException e) {
                if (!(e.getCause() instanceof ApiException || e.getCause() instanceof TimeoutException)) {
                    throw e;
                }
                LOG.debug("Broker {} gave no report, so its offsets are left out", id, e);
            }
        });
        // The metadata is read again, because a leader that was slow to answer may have been replaced meanwhile.
        return new ClusterSnapshot(broker.partitions().view(), reports);
    }
}
