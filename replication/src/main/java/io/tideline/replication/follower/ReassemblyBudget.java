package io.tideline.replication.follower;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;

/**
 * The memory in which all of a broker's followers put large batches together. Any thread may call it.
 *
 * <p>A batch gets all its memory or none, so batches never wait for each other half done. Claims are granted in order, so
 * small batches cannot starve a large one. A batch that is larger than the budget, because its leader has more memory, is
 * granted when it is alone.
 */
public final class ReassemblyBudget {
    /** One batch's place in the queue, and then its memory. */
    final class Claim {
        private final int bytes;
        private final Runnable onGranted;

        private Claim(int bytes, Runnable onGranted) {
            this.bytes = bytes;
            this.onGranted = onGranted;
        }

        /** Gives up the memory, or the place in the queue. A grant that was under way may still be announced. */
        void release() {
            remove(this);
            grant();
        }
    }

    private final long limitBytes;
    private final int maxBatches;

    // These are guarded by this. A follower has one claim at most, which bounds the queue.
    private final Set<Claim> waiting = new LinkedHashSet<>();
    private final Set<Claim> granted = new LinkedHashSet<>();
    private long usedBytes;

    public ReassemblyBudget(long limitBytes, int maxBatches) {
        this.limitBytes = limitBytes;
        this.maxBatches = maxBatches;
    }

    public synchronized long usedBytes() {
        return usedBytes;
    }

    public long limitBytes() {
        return limitBytes;
    }

    /** @param onGranted runs on any thread, perhaps before this returns */
    Claim claim(int bytes, Runnable onGranted) {
        Claim claim = new Claim(bytes, onGranted);
        synchronized (this) {
            waiting.add(claim);
        }
        grant();
        return claim;
    }

    private synchronized void remove(Claim claim) {
        waiting.remove(claim);
        if (granted.remove(claim)) {
            usedBytes -= claim.bytes;
        }
    }

    private void grant() {
        takeThoseThatFit().forEach(claim -> claim.onGranted.run());
    }

    private synchronized List<Claim> takeThoseThatFit() {
        List<Claim> taken = new ArrayList<>();
        for (Iterator<Claim> queue = waiting.iterator(); queue.hasNext(); ) {
            Claim next = queue.next();
            if (!granted.isEmpty() && (granted.size() == maxBatches || usedBytes + next.bytes > limitBytes)) {
                break;
            }
            queue.remove();
            granted.add(next);
            usedBytes += next.bytes;
            taken.add(next);
        }
        return taken;
    }
}
