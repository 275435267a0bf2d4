package io.tideline.server.memory;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * The admission control that lets consumers read records into memory, and queues the rest. Guarded by {@link
 * ClientMemory}.
 *
 * <p>Reads fill three quarters of the responses' share at most, which leaves room for all other responses. Once it is
 * half full, a connection reads only when its last response has left. A consumer that never reads looks like any other
 * at first, so those that have not yet sent a second fetch (the unproven ones) get only half of the share, however many
 * they are.
 */
final class ReadAdmission {
    private static final int SMALL_RESPONSE_BYTES = 64 << 10;
    /** What a woken connection is expected to take. A wrong guess only wakes a few too many or too few. */
    private static final int USUAL_READ_BYTES = 1 << 20;

    private final BudgetShare responses;
    private final Set<ConnectionMemory> waiting = new LinkedHashSet<>();
    /** The connections in {@link #waiting} that have fetched again after a response. */
    private final Set<ConnectionMemory> returned = new LinkedHashSet<>();

    private long unprovenBytes;

    ReadAdmission(BudgetShare responses) {
        this.responses = responses;
    }

    boolean admits(ConnectionMemory connection) {
        return room() > 0
                && (connection.hasReturned() || roomForUnproven() > 0)
                && (!responses.isHalfFull() || connection.responseBytes() < SMALL_RESPONSE_BYTES);
    }

    /** Counts a change in the response bytes of connections that have not yet fetched again. */
    void addUnproven(long change) {
        unprovenBytes += change;
    }

    void enqueue(ConnectionMemory connection) {
        waiting.add(connection);
        if (connection.hasReturned()) {
            returned.add(connection);
        }
    }

    void dequeue(ConnectionMemory connection) {
        waiting.remove(connection);
        returned.remove(connection);
    }

    /** Wakes the consumers that are known to read. The others may be thousands, so they wait for {@link #retryAll}. */
    void retryReturned(int readsPerConnection) {
        if (!returned.isEmpty()) {
            new Round(readsPerConnection).wakeInOrder(returned);
        }
    }

    /**
     * Wakes as many connections as there is room for, longest waiting first. The newest connection goes before them, so
     * that a new consumer does not wait for many stalled ones.
     */
    void retryAll() {
        Round round = new Round(Integer.MAX_VALUE);
        Optional<ConnectionMemory> newest = waiting.stream()
                .filter(connection -> !connection.hasReturned() && round.hasRoomFor(connection))
                .max(Comparator.comparingLong(ConnectionMemory::serial));
        if (newest.isPresent() && round.wake(newest.get())) {
            dequeue(newest.get());
        }
        round.wakeInOrder(waiting);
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

        void wakeInOrder(Set<ConnectionMemory> queue) {
            List<ConnectionMemory> done = new ArrayList<>();
            for (Iterator<ConnectionMemory> each = queue.iterator(); room > 0 && each.hasNext(); ) {
                ConnectionMemory next = each.next();
                if (hasRoomFor(next) && wake(next)) {
                    done.add(next);
                }
            }
            done.forEach(ReadAdmission.this::dequeue);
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
