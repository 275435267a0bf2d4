package io.tideline.server.storage;

import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.loop.Loop;
import io.tideline.server.platform.BrokerConfig;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * What a broker does while its disk is stalled: it asks the controller to move its partitions, and then disconnects its
 * clients. A Kafka client whose request is on a stuck event loop would otherwise wait out its
 * {@code request.timeout.ms} before it looks for the new leader. Its state belongs to the metadata loop.
 */
public final class StallHandoff {
    private static final Logger LOG = LoggerFactory.getLogger(StallHandoff.class);
    /** A client refreshes its metadata only once for a disconnection, so the other brokers must know the leaders first. */
    private static final long PROPAGATION_MS = 100;

    private final BrokerConfig config;
    private final Loop loop;
    private final Consumer<Boolean> requestHandoff;
    private volatile Runnable disconnectClients = () -> {};
    private volatile boolean stalled;
    private boolean stopping;

    public StallHandoff(BrokerConfig config, Loop loop, Consumer<Boolean> requestHandoff) {
        this.config = config;
        this.loop = loop;
        this.requestHandoff = requestHandoff;
    }

    /** @param disconnect must work without the help of the connections' event loops */
    public void disconnectClientsWith(Runnable disconnect) {
        disconnectClients = disconnect;
    }

    /** Thread-safe. */
    public boolean isStalled() {
        return stalled;
    }

    public void onStall(boolean isStalled) {
        if (isStalled) {
            LOG.error(
                    "The disk has stalled: it blocks appends, has left a probe unanswered for {} ms"
                            + " (log.dir.probe.timeout.ms), or has held up work for {} ms (log.dir.failure.timeout.ms)."
                            + " Handing partitions over until it answers.",
                    config.probeLimit().toMillis(),
                    config.stallLimit().toMillis());
        } else {
            LOG.info("The disk answers again");
        }
        update(isStalled, stopping);
        requestHandoff.accept(isStalled);
    }

    public void onView(MetadataImage view) {
        update(
                stalled,
                view.member(config.id())
                        .filter(self -> self.status() == BrokerState.Status.STOPPING)
                        .isPresent());
    }

    /** Either may come second, since a stall can begin while the broker is still stopping for the last one. */
    private void update(boolean isStalled, boolean isStopping) {
        boolean wasHandedOff = stalled && stopping;
        stalled = isStalled;
        stopping = isStopping;
        if (isStalled && isStopping && !wasHandedOff) {
            loop.schedule(PROPAGATION_MS, () -> {
                if (stalled) {
                    disconnectClients.run();
                }
            });
        }
    }
}
