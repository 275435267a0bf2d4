package io.tideline.server.storage;

import java.util.List;
import java.util.concurrent.Executor;

/**
 * Small test writes that tell a stalled disk from a busy one. Real work can take long on a busy disk, but a one-byte
 * write still gets through. Each log directory has at most one probe under way. Call it on one thread.
 */
public final class DiskProbes {
    private static final class Probe {
        final Runnable write;
        volatile boolean underWay;
        long beganAtMs;

        Probe(Runnable write) {
            this.write = write;
        }
    }

    private final List<Probe> probes;
    private final Executor threads;

    /** @param threads must not queue a probe behind other work */
    public DiskProbes(List<Runnable> writes, Executor threads) {
        this.probes = writes.stream().map(Probe::new).toList();
        this.threads = threads;
    }

    /** Probes each directory that has answered its last probe. */
    void send(long nowMs) {
        for (Probe probe : probes) {
            if (!probe.underWay) {
                probe.underWay = true;
                probe.beganAtMs = nowMs;
                threads.execute(() -> {
                    try {
                        probe.write.run();
                    } finally {
                        probe.underWay = false;
                    }
                });
            }
        }
    }

    /** How long the oldest unanswered probe has been under way, or 0. */
    long unansweredMs(long nowMs) {
        return probes.stream()
                .filter(probe -> probe.underWay)
                .mapToLong(probe -> nowMs - probe.beganAtMs)
                .max()
                .orElse(0);
    }
}
