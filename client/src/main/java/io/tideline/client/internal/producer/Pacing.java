package io.tideline.client.internal.producer;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.OptionalLong;
import java.util.concurrent.TimeUnit;

/**
 * Makes a lane's messages fewer and larger as its broker gets busier. A burst is what one turn sends. A lane that is a few
 * bursts ahead of the newest answer waits for another answer, and what gathers meanwhile leaves as one burst.
 *
 * <p>A partition that gets no answers must not stop the others. So an answer counts for all earlier bursts too, and a
 * wait ends by itself after two round trips.
 */
final class Pacing {
    private static final int BURSTS_AHEAD = 3;
    private static final long MIN_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(1);
    private static final long MAX_WAIT_NANOS = TimeUnit.MILLISECONDS.toNanos(250);

    private record Burst(long firstId, long sentAt) {}

    private final Deque<Burst> ahead = new ArrayDeque<>();
    private long idsSeen;
    private long waitNanos = MAX_WAIT_NANOS;

    /** @param nextId that of the first batch that has not been sent. Ids count up from zero. */
    void onTurnEnd(long nextId, long now) {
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

    /** No answer to them will come. */
    void forgetBursts() {
        ahead.clear();
    }

    /** Empty if the lane may send now. */
    OptionalLong heldUntil(long now) {
        if (ahead.size() < BURSTS_AHEAD) {
            return OptionalLong.empty();
        }
        long until = ahead.getLast().sentAt + waitNanos;
        return until - now > 0 ? OptionalLong.of(until) : OptionalLong.empty();
    }
}
