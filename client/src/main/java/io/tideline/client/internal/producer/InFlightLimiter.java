package io.tideline.client.internal.producer;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/**
 * A limit on the bursts in flight to one broker, which makes messages fewer and larger as the broker gets busier. A
 * burst is what one pass of the sender sends. A stream that is a few bursts ahead of the newest response waits for
 * another response, and what accumulates meanwhile is sent as one burst.
 *
 * <p>A partition that gets no responses must not stop the others. So a response counts for all earlier bursts too, and
 * a wait ends by itself after two round trips.
 */
final class InFlightLimiter {
    private static final int BURSTS_AHEAD = 3;
    private static final long MIN_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private record Burst(long firstId, long sentAt) {}

    private final Deque<Burst> ahead = new ArrayDeque<>();
    private long idsSeen;
    private long waitNanos = MAX_WAIT_NANOS;

    /**
     * @param nextId the id of the first batch that has not been sent. Ids count up from zero.
     */
    void onPassEnd(long nextId, long now) {
        if (nextId == idsSeen) {
            return;
        }
        if (ahead.size() == BURSTS_AHEAD) {
            ahead.remove();
        }
        ahead.add(new Burst(idsSeen, now));
        idsSeen = nextId;
    }

    void onAnswer(long id, long now) {
        while (!ahead.isEmpty() && ahead.element().firstId <= id) {
            long roundTrip = now - ahead.remove().sentAt;
            waitNanos = Math.max(MIN_WAIT_NANOS, Math.min(MAX_WAIT_NANOS, 2 * roundTrip));
        }
    }

    /** Forgets the bursts in flight, when their stream has broken and no response will come. */
    void forgetBursts() {
        ahead.clear();
    }

    /** The time until which the stream must wait, or empty if it may send now. */
    OptionalLong heldUntil(long now) {
        if (ahead.size() < BURSTS_AHEAD) {
            return OptionalLong.empty();
        }
        long until = ahead.getLast().sentAt + waitNanos;
        return until - now > 0 ? OptionalLong.of(until) : OptionalLong.empty();
    }
}
