package io.tideline.server.storage;

import java.util.List;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * Small test writes that tell a stalled disk from a busy one. Real work can take long on a busy disk, but a one-byte
 * write still gets through. Each log directory has at most one probe under way. Call it on one thread.
 */
public final class DiskProbes {
    private static final class Probe {
        final Consumer<Runnable> write;
        volatile boolean underWay;
        volatile boolean written;
        long beganAtMs;

        Probe(Consumer<Runnable> write) {
            this.write = write;
        }
    }

    private final List<Probe> probes;
    private final Executor threads;

    /**
     * @param writes each writes, runs its argument, and then fsyncs
     * @param threads must not queue a probe behind other work
     */
    public DiskProbes(List<Consumer<Runnable>> writes, Executor threads) {
        this.probes = writes.stream().map(Probe::new).toList();
        this.threads = threads;
    }

    /** Probes each directory that has answered its last probe. */
    void send(long nowMs) {
        for (Probe probe : probes) {
            if (!probe.underWay) {
                probe.underWay = true;
                probe.written = false;
                probe.beganAtMs = nowMs;
                threads.execute(() -> {
                    try {
                        probe.write.accept(() -> probe.written = true);
                    } finally {
                        probe.underWay = false;
                    }
                });
            }
        }
    }

    /** How long the oldest unanswered probe has been under way, or 0. */
    long unansweredMs(long nowMs) {
        return oldestMs(probe -> probe.underWay, nowMs);
    }

    /** The same for probes that have not even reached the page cache, which is all that an append needs. */
    long unwrittenMs(long nowMs) {
        return oldestMs(probe -> probe.underWay && !probe.written, nowMs);
    }

    private long oldestMs(Predicate<Probe> waiting, long nowMs) {
        return probes.stream()
                .filter(waiting)
                .mapToLong(probe -> nowMs - probe.beganAtMs)
                .max()
                .orElse(0);
    }
}
