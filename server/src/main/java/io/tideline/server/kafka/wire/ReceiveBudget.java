package io.tideline.server.kafka.wire;

import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Objects;

/**
 * Bounds the memory that all connections together hold for requests that have not started. Over the limit, those that
 * have gone longest without starting one are closed. Pausing the others instead would let a few stalled senders stop
 * everyone. Thread-safe.
 */
public final class ReceiveBudget {
    interface Holder {
        /** Called on any thread, under the budget's lock. */
        void evict();
    }

    private final long limitBytes;
    private final Map<Holder, Long> stalestFirst = new LinkedHashMap<>();
    private long totalBytes;

    public ReceiveBudget(long limitBytes) {
        this.limitBytes = limitBytes;
    }

    /** @param progressed whether it has started a request since it last called */
    synchronized void hold(Holder holder, long bytes, boolean progressed) {
        totalBytes += bytes - stalestFirst.getOrDefault(holder, 0L);
        if (progressed || bytes == 0) {
            stalestFirst.remove(holder);
        }
        if (bytes > 0) {
            stalestFirst.put(holder, bytes);
        }
        // The last one stays, so that a request of the largest size can always arrive.
        while (totalBytes > limitBytes && stalestFirst.size() > 1) {
            Holder stalest = stalestFirst.keySet().iterator().next();
            totalBytes -= Objects.requireNonNull(stalestFirst.remove(stalest));
            stalest.evict();
        }
    }
}
