package io.tideline.server.broker;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.loop.Loop;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * The gate that holds metadata answers back while a failover is under way. Each time that Kafka's clients are told of
 * the same dead leader they double their pause, from 100 ms, so a short wait here spares them a long one. Any thread
 * may call it.
 */
public final class FailoverGate {
    /**
     * The longest hold, from the failover's start, as a suspicion across a cut link lasts without causing an election.
     */
    private static final long LONGEST_MS = 1_000;

    private final Loop loop;

    // Guarded by this. A connection waits for one answer at a time, which bounds the list.
    private final List<Runnable> held = new ArrayList<>();
    private boolean failingOver;
    private boolean closed;
    private long failovers;

    FailoverGate(Loop loop) {
        this.loop = loop;
    }

    /** Runs {@code answer} at once, unless leaders are about to change. It must not block. */
    public void pass(Runnable answer) {
        synchronized (this) {
            if (closed) {
                held.add(answer);
                return;
            }
        }
        answer.run();
    }

    void onView(MetadataImage view) {
        onFailover(isFailingOver(view));
    }

    synchronized void onFailover(boolean now) {
        if (now && !failingOver) {
            long failover = ++failovers;
            closed = true;
            loop.schedule(LONGEST_MS, () -> open(failover));
        } else if (!now) {
            open(failovers);
        }
        failingOver = now;
    }

    private synchronized void open(long failover) {
        if (failover == failovers) {
            closed = false;
            held.forEach(loop::execute);
            held.clear();
        }
    }

    /** Whether a live broker is suspected, or one that is not live still leads. */
    private static boolean isFailingOver(MetadataImage view) {
        List<BrokerRegistration> live = view.liveBrokers();
        Set<Long> epochs = live.stream().map(BrokerRegistration::epoch).collect(Collectors.toSet());
        Set<Integer> ids = live.stream().map(BrokerRegistration::id).collect(Collectors.toSet());
        return live.stream().flatMap(broker -> broker.suspects().stream()).anyMatch(epochs::contains)
                || (ids.size() < view.members().size()
                        && view.topics().values().stream()
                                .flatMap(topic -> topic.partitions().stream())
                                .anyMatch(state -> state.leader().isPresent()
                                        && !ids.contains(state.leader().getAsInt())));
    }
}
