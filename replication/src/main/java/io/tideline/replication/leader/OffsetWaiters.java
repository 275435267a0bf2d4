package io.tideline.replication.leader;

import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The requests that wait until a rising offset reaches theirs, like Kafka's purgatory. Each is told exactly one
 * outcome, unless it is cancelled.
 */
final class OffsetWaiters {
    interface Waiter {
        void onReached();

        void onTimeout();

        void onFailure(ApiException failure);
    }

    private final class Parked implements Loop.Timer {
        final long offset;
        final long arrival;
        final Waiter waiter;
        Loop.@Nullable Timer timeout;

        Parked(long offset, long arrival, Waiter waiter) {
            this.offset = offset;
            this.arrival = arrival;
            this.waiter = waiter;
        }

        @Override
        public void cancel() {
            parked.remove(this);
            if (timeout != null) {
                timeout.cancel();
            }
        }
    }

    private final Loop loop;
    private final NavigableSet<Parked> parked = new TreeSet<>(
            Comparator.<Parked>comparingLong(entry -> entry.offset).thenComparingLong(entry -> entry.arrival));
    private long reached;
    private long arrivals;

    OffsetWaiters(Loop loop, long reached) {
        this.loop = loop;
        this.reached = reached;
    }

    Loop.Timer await(long offset, long timeoutMs, Waiter waiter) {
        assert loop.inLoop();
        Parked entry = new Parked(offset, arrivals++, waiter);
        if (offset <= reached) {
            waiter.onReached();
            return entry;
        }
        parked.add(entry);
        entry.timeout = loop.schedule(timeoutMs, () -> {
            parked.remove(entry);
            waiter.onTimeout();
        });
        return entry;
    }

    void advanceTo(long offset) {
        reached = Math.max(reached, offset);
        while (!parked.isEmpty() && parked.first().offset <= reached) {
            takeFirst().onReached();
        }
    }

    void failAll(ApiException failure) {
        while (!parked.isEmpty()) {
            takeFirst().onFailure(failure);
        }
    }

    void failAbove(long offset, ApiException failure) {
        for (Parked entry : parked.stream().filter(it -> it.offset > offset).toList()) {
            if (parked.contains(entry)) {
                entry.cancel();
                entry.waiter.onFailure(failure);
            }
        }
    }

    private Waiter takeFirst() {
        Parked first = parked.first();
        first.cancel();
        return first.waiter;
    }
}
