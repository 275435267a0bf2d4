package io.tideline.log.producer;

import io.tideline.record.BatchView;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * The first batches of unknown producers that were just refused. A partition takes any sequence from a producer that it does
 * not know. If it took a batch that was already on its way behind a refused one, the refused one could never follow.
 * Thread-safe.
 */
final class RefusedBatches {
    /** This is far longer than a batch that was already in flight at the refusal takes to arrive. */
    private static final long KEPT_MS = 30_000;

    private static final int BYTES_EACH = 112;

    private record Sender(ProducerStateManager manager, long producerId, short epoch) {
        Sender(ProducerStateManager manager, BatchView batch) {
            this(manager, batch.producerId(), batch.producerEpoch());
        }
    }

    private record Refused(int sequence, long uptimeMs) {}

    private final long capacity;

    /** Oldest first. */
    private final Map<Sender, Refused> refused = new LinkedHashMap<>();

    RefusedBatches(long maxBytes) {
        this.capacity = Math.max(1, maxBytes / BYTES_EACH);
    }

    synchronized boolean hasOneBefore(ProducerStateManager manager, BatchView batch) {
        Refused first = refused.get(new Sender(manager, batch));
        return first != null && first.sequence() < batch.baseSequence();
    }

    synchronized void add(ProducerStateManager manager, BatchView batch, long uptimeMs) {
        if (hasOneBefore(manager, batch)) {
            return;
        }
        var sender = new Sender(manager, batch);
        refused.remove(sender);
        refused.put(sender, new Refused(batch.baseSequence(), uptimeMs));
        expire(uptimeMs);
    }

    synchronized void expire(long uptimeMs) {
        Iterator<Refused> oldest = refused.values().iterator();
        while (oldest.hasNext() && (oldest.next().uptimeMs() < uptimeMs - KEPT_MS || refused.size() > capacity)) {
            oldest.remove();
        }
    }
}
