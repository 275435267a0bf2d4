package io.tideline.coordinator.cluster.liveness;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.Versioned;
import io.tideline.internal.Beat;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import org.slf4j.event.Level;

/**
 * The failure detector, which exchanges heartbeats with every other broker. A peer is suspect while it refuses a fresh
 * connection, which catches a dead process at once, or while either end misses the other's heartbeats, which catches a
 * frozen or cut-off one.
 *
 * <p>It has a loop to itself, so this broker's heartbeats leave on time however busy its disk is. Any thread may call
 * it.
 */
public final class FailureDetector {
    private static final Logger LOG = LoggerFactory.getLogger(FailureDetector.class);
    private static final int HEARTBEATS_TO_SUSPECT = 8;
    /** A process that has just started is slow to send its first heartbeat. */
    private static final int HEARTBEATS_OF_GRACE = 3 * HEARTBEATS_TO_SUSPECT;

    public interface Network {
        /** Opens a heartbeat stream on a new connection. Call it on {@code loop}, which then owns the stream. */
        BidiStream<Beat> openHeartbeats(BrokerRegistration peer, Loop loop, BidiStream.Listener<Beat> listener);
    }

    /**
     * What the failure detector works with.
     *
     * @param loop the detector's own loop
     * @param listening the loops on which heartbeats arrive
     * @param clock is told the wall clock of each peer
     */
    public record Wiring(
            Loop loop, List<Loop> listening, Network network, ClusterClock clock, Consumer<Set<Long>> onSuspects) {}

    private final String incarnation;
    private final long heartbeatMs;
    private final Wiring wiring;
    private final AtomicInteger loopsUnheardFrom = new AtomicInteger();
    private final Map<String, Peer> peers = new TreeMap<>();
    private Set<Long> suspects = Set.of();
    private boolean closed;

    public FailureDetector(String incarnation, long silenceLimitMs, Wiring wiring) {
        this.incarnation = incarnation;
        this.heartbeatMs = silenceLimitMs / HEARTBEATS_TO_SUSPECT;
        this.wiring = wiring;
    }

    public void start() {
        wiring.loop().schedule(heartbeatMs, this::tick);
    }

    /** Updates the peers to watch. They include fenced brokers, which can rejoin only once they are not suspected. */
    public void onView(MetadataImage view) {
        Map<String, BrokerRegistration> wanted = new TreeMap<>();
        view.registrations().values().stream()
                .map(Versioned::value)
                .filter(other -> !other.incarnation().equals(incarnation) && view.isRunKnown(other))
                .forEach(other -> wanted.put(other.incarnation(), other));
        wiring.loop().execute(() -> watch(closed ? Map.of() : wanted));
    }

    /** Listens to a heartbeat stream that another broker has opened. Call it on the stream's loop. */
    public BidiStream.Listener<Beat> accept(BidiStream<Beat> link) {
        link.requestMessage();
        return new BidiStream.Listener<>() {
            @Override
            public void onMessage(Beat beat) {
                wiring.loop().execute(() -> {
                    onHeartbeat(beat);
                    link.loop().execute(link::requestMessage);
                });
            }

            @Override
            public void onEndOfInput() {
                link.finish();
            }
        };
    }

    public void close() {
        wiring.loop().execute(() -> {
            closed = true;
            watch(Map.of());
        });
    }

    private void onHeartbeat(Beat beat) {
        Peer peer = peers.get(beat.getIncarnation());
        if (peer != null) {
            peer.missedHeartbeats = 0;
            peer.missesUs = beat.getMissesYou();
            if (!peer.everHeard) {
                peer.everHeard = true;
                // The peer dropped heartbeats until it learned of this process, and needs this broker's clock at once.
                peer.beat();
            }
            if (beat.hasWallClockMs()) {
                wiring.clock().onPeerClock(peer.registration.id(), beat.getWallClockMs());
            }
            publish();
        }
    }

    private void watch(Map<String, BrokerRegistration> wanted) {
        peers.forEach((run, peer) -> {
            if (!wanted.containsKey(run)) {
                peer.disconnect();
            }
        });
        peers.keySet().retainAll(wanted.keySet());
        wanted.forEach((run, registration) -> {
            Peer peer = peers.computeIfAbsent(run, unknown -> new Peer(registration));
            peer.registration = registration;
            if (!peer.refuses) {
                peer.guarded(peer::connect);
            }
        });
        publish();
    }

    /** A broker whose heartbeats stop is fenced, so no exception may end the ticks. */
    private void tick() {
        if (closed) {
            return;
        }
        try {
            heartbeatAndCheck();
        } finally {
            start();
        }
    }

    private void heartbeatAndCheck() {
        // While one of this broker's loops is stuck, heartbeats may wait in its sockets. Silence then proves nothing.
        boolean listening = loopsUnheardFrom.compareAndSet(0, wiring.listening().size());
        if (listening) {
            wiring.listening().forEach(loop -> loop.execute(loopsUnheardFrom::decrementAndGet));
        }
        for (Peer peer : peers.values()) {
            if (listening && !peer.isSilent()) {
                peer.missedHeartbeats++;
            }
            peer.guarded(peer::onTick);
        }
        publish();
        wiring.clock().refresh();
    }

    private void publish() {
        Set<Long> now = new TreeSet<>();
        for (Peer peer : peers.values()) {
            if (peer.refuses || peer.isSilent() || peer.missesUs) {
                now.add(peer.registration.epoch());
                if (!suspects.contains(peer.registration.epoch())) {
                    LOG.info("Broker {} {}", peer.registration.id(), peer.suspicionReason());
                }
            }
        }
        if (!now.equals(suspects) && !closed) {
            suspects = now;
            wiring.onSuspects().accept(now);
        }
    }

    private final class Peer implements BidiStream.Listener<Beat> {
        BrokerRegistration registration;
        int missedHeartbeats = HEARTBEATS_TO_SUSPECT - HEARTBEATS_OF_GRACE;
        boolean everHeard;
        boolean missesUs;
        boolean refuses;
        private @Nullable BidiStream<Beat> link;
        private boolean connected;
        private boolean probedSinceTick;
        private int ticksInDoubt;
        private boolean faultLogged;

        Peer(BrokerRegistration registration) {
            this.registration = registration;
        }

        boolean isSilent() {
            return missedHeartbeats >= HEARTBEATS_TO_SUSPECT;
        }

        String suspicionReason() {
            return refuses
                    ? "cannot be reached"
                    : missesUs ? "gets no heartbeats from this one" : "has stopped sending heartbeats";
        }

        /** Keeps a fault with one peer from stopping the others' heartbeats. Only the first is logged as an error. */
        void guarded(Runnable step) {
            try {
                step.run();
            } catch (RuntimeException e) {
                LOG.atLevel(faultLogged ? Level.DEBUG : Level.ERROR)
                        .setCause(e)
                        .log("No heartbeat could be sent to broker {}", registration.id());
                faultLogged = true;
            }
        }

        void connect() {
            if (link == null) {
                connected = false;
                link = wiring.network().openHeartbeats(registration, wiring.loop(), this);
            }
        }

        void onTick() {
            probedSinceTick = false;
            // After a network partition, TCP's retransmission can take far longer than a new connection does.
            if ((isSilent() || missesUs) && ++ticksInDoubt % HEARTBEATS_TO_SUSPECT == 0) {
                disconnect();
            }
            connect();
            beat();
        }

        void beat() {
            if (link != null && link.isReady()) {
                link.send(Beat.newBuilder()
                        .setIncarnation(incarnation)
                        .setMissesYou(isSilent())
                        .setWallClockMs(wiring.clock().ownWallMs())
                        .build());
            }
        }

        void disconnect() {
            if (link != null) {
                link.abort("the caller hung up");
                link = null;
            }
        }

        @Override
        public void onReady() {
            if (!connected) {
                connected = true;
                refuses = false;
                beat();
                publish();
            }
        }

        /** A broken connection does not make the peer suspect. The new connection that is tried at once decides. */
        @Override
        public void onClosed(String reason) {
            link = null;
            if (!connected) {
                LOG.debug("Broker {} refused a probe: {}", registration.id(), reason);
                refuses = true;
                publish();
            } else if (!probedSinceTick) {
                probedSinceTick = true;
                connect();
            }
        }

        @Override
        public void onMessage(Beat message) {}
    }
}
