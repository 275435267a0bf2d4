package io.tideline.server.memory;

import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;

/** One kind of memory that clients hold, with its limit and what each connection holds of it. Guarded by {@link ClientMemory}. */
final class BudgetShare {
    /** A connection that holds memory has stalled if it moves less than {@link #PROGRESS_BYTES} in this time. */
    static final long STALL_NANOS = TimeUnit.SECONDS.toNanos(2);

    static final int PROGRESS_BYTES = 64 << 10;

    private final String name;
    private final long limitBytes;
    private final LongSupplier nanoTime;
    private final Set<Holding> holdings = new HashSet<>();
    private long usedBytes;
    private volatile boolean halfFull;
    private volatile boolean full;

    /** @param name what the memory is for and what sets its limit, as an operator is told */
    BudgetShare(String name, long limitBytes, LongSupplier nanoTime) {
        this.name = name;
        this.limitBytes = limitBytes;
        this.nanoTime = nanoTime;
    }

    long usedBytes() {
        return usedBytes;
    }

    long limitBytes() {
        return limitBytes;
    }

    /** May be called without the lock. */
    boolean isHalfFull() {
        return halfFull;
    }

    /** May be called without the lock. */
    boolean isFull() {
        return full;
    }

    String describe() {
        return "the broker is short of memory for %s, which is limited to %d MiB".formatted(name, limitBytes >> 20);
    }

    Optional<ConnectionMemory> largestIfOver(long bytes) {
        return usedBytes > bytes ? Optional.of(largest().owner) : Optional.empty();
    }

    /**
     * Returns the stalled connections to close. While the share is half full, stalled connections may keep a sixteenth
     * of it, and the smallest keep theirs first.
     */
    List<ConnectionMemory> stalledBeyondAllowance() {
        if (!isHalfFull()) {
            return List.of();
        }
        List<Holding> stalled = holdings.stream()
                .filter(held -> held.owner.hasStalled(held))
                .sorted(Comparator.comparingLong(Holding::bytes))
                .toList();
        long allowance = limitBytes / 16;
        int spared = 0;
        while (spared < stalled.size() && stalled.get(spared).bytes <= allowance) {
            allowance -= stalled.get(spared++).bytes;
        }
        return stalled.stream().skip(spared).map(held -> held.owner).toList();
    }

    private Holding largest() {
        return Collections.max(holdings, Comparator.comparingLong(Holding::bytes));
    }

    /** What one connection holds of this share. */
    final class Holding {
        private final ConnectionMemory owner;
        private long bytes;
        private volatile long progressNanos;
        /** The bytes moved since the last progress. Only the connection's loop uses it. */
        private long movedBytes;

        Holding(ConnectionMemory owner) {
            this.owner = owner;
        }

        long bytes() {
            return bytes;
        }

        boolean lacksProgress() {
            return bytes > 0 && nanoTime.getAsLong() - progressNanos >= STALL_NANOS;
        }

        void restartClock() {
            progressNanos = nanoTime.getAsLong();
        }

        void add(long change) {
            if (bytes == 0 && change != 0) {
                restartClock();
                holdings.add(this);
            }
            bytes += change;
            usedBytes += change;
            halfFull = usedBytes >= limitBytes / 2;
            full = usedBytes >= limitBytes;
            if (bytes == 0) {
                holdings.remove(this);
            }
        }

        /** Called on the connection's loop, without the lock. */
        void onMoved(long count) {
            movedBytes += count;
            if (movedBytes >= PROGRESS_BYTES) {
                movedBytes = 0;
                restartClock();
            }
        }
    }
}
