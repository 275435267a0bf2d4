package io.tideline.server.memory;

import java.util.ArrayDeque;
import java.util.Comparator;
import java.util.Deque;
import java.util.Iterator;
import java.util.Optional;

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
     * Wakes as many connections as there is room for, longest waiting first. The newest connection goes before them, so that a
     * new consumer does not wait for a whole crowd of stalled ones.
     */
    void retry(int readsPerConnection) {
        if (waiting.isEmpty() || room() <= 0) {
            return;
        }
        Round round = new Round(readsPerConnection);
        Optional<ConnectionMemory> newest = waiting.stream()
                .filter(connection -> !connection.hasReturned() && round.hasRoomFor(connection))
                .max(Comparator.comparingLong(ConnectionMemory::serial));
        if (newest.isPresent() && round.wake(newest.get())) {
            waiting.remove(newest.get());
        }
        for (Iterator<ConnectionMemory> queue = waiting.iterator(); round.room > 0 && queue.hasNext(); ) {
            ConnectionMemory next = queue.next();
            if (round.hasRoomFor(next) && round.wake(next)) {
                queue.remove();
            }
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

        boolean hasRoomFor(ConnectionMemory connection) {
            return room > 0 && (connection.hasReturned() || roomForUnproven > 0) && admits(connection);
        }

        /** Returns whether the connection has no read left in the queue. */
        boolean wake(ConnectionMemory connection) {
            room -= USUAL_READ_BYTES;
            roomForUnproven -= connection.hasReturned() ? 0 : USUAL_READ_BYTES;
            return !connection.retryReads(readsPerConnection);
        }
    }
}
