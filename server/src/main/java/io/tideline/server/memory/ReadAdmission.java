package io.tideline.server.memory;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Iterator;
import java.util.function.Predicate;

/**
 * Decides which consumers may read records into memory, and queues the rest. Guarded by {@link ClientMemory}.
 *
 * <p>Reads fill three quarters of the responses' share at most, which leaves room for all other responses. Once it is half
 * full, a connection reads only when its last response has left. A consumer that never reads looks like any other at
 * first, so those that have yet to come back for more get only half of the share, however many they are.
 */
final class ReadAdmission {
    private static final int SMALL_RESPONSE_BYTES = 64 << 10;
    /** What a woken connection is expected to take. A wrong guess only wakes a few too many or too few. */
    private static final int USUAL_READ_BYTES = 1 << 20;

    private final BudgetShare responses;
    private final Deque<ConnectionMemory> waiting = new ArrayDeque<>();
    private long unprovenBytes;

    ReadAdmission(BudgetShare responses) {
        this.responses = responses;
    }

    boolean admits(ConnectionMemory connection) {
        return room() > 0
                && (connection.hasReturned() || roomForUnproven() > 0)
                && (!responses.isHalfFull() || connection.responseBytes() < SMALL_RESPONSE_BYTES);
    }

    /** The responses of connections that have yet to come back for more have grown or shrunk. */
    void addUnproven(long change) {
        unprovenBytes += change;
    }

    void enqueue(ConnectionMemory connection) {
        waiting.add(connection);
    }

    void dequeue(ConnectionMemory connection) {
        waiting.remove(connection);
    }

    /**
     * Wakes as many connections as there is room for, longest waiting first. The newest arrival goes before them, so that a
     * new consumer does not wait for a whole crowd of stalled ones.
     */
    void retry(int readsPerConnection) {
        if (waiting.isEmpty() || room() <= 0) {
            return;
        }
        Round round = new Round(readsPerConnection);
        round.wakeNext(waiting.descendingIterator(), connection -> !connection.hasReturned());
        Iterator<ConnectionMemory> oldestFirst = waiting.iterator();
        while (round.room > 0 && oldestFirst.hasNext()) {
            round.wakeNext(oldestFirst, connection -> true);
        }
    }

    private long room() {
        return responses.limitBytes() / 4 * 3 - responses.usedBytes();
    }

    private long roomForUnproven() {
        return responses.limitBytes() / 2 - unprovenBytes;
    }

    /** One pass over the queue, which counts the room that those it has woken are about to take. */
    private final class Round {
        private final int readsPerConnection;
        private long room = room();
        private long roomForUnproven = roomForUnproven();

        Round(int readsPerConnection) {
            this.readsPerConnection = readsPerConnection;
        }

        void wakeNext(Iterator<ConnectionMemory> queue, Predicate<ConnectionMemory> wanted) {
            while (queue.hasNext()) {
                ConnectionMemory next = queue.next();
                if (wanted.test(next) && admits(next) && (next.hasReturned() || roomForUnproven > 0)) {
                    room -= USUAL_READ_BYTES;
                    roomForUnproven -= next.hasReturned() ? 0 : USUAL_READ_BYTES;
                    if (!next.retryReads(readsPerConnection)) {
                        queue.remove();
                    }
                    return;
                }
            }
        }
    }
}
