package io.tideline.sim;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One transaction of a worker: an attempt to apply an order. It notes what the worker has asked for and been told. */
final class Transfer {
    enum Status {
        /** Nobody has asked to commit it. */
        UNFINISHED,
        /** Its commit has had no clear answer. */
        IN_DOUBT,
        /** Its commit was first asked for when a successor had the id. */
        TOO_LATE,
        COMMITTED,
        ABORTED
    }

    /** An input. Accounts are numbered as their partitions, and {@code from} is not {@code to}. */
    record Order(int from, int to, int amount) {
        static Order decode(String value) {
            String[] fields = value.split(" ", -1);
            return new Order(Integer.parseInt(fields[0]), Integer.parseInt(fields[1]), Integer.parseInt(fields[2]));
        }

        String encode() {
            return from + " " + to + " " + amount;
        }
    }

    /** A record in an account's partition. A debit has a negative amount. */
    record Posting(int transfer, int account, int amount) {
        static Posting decode(int account, String value) {
            String[] fields = value.split(" ", -1);
            return new Posting(Integer.parseInt(fields[0]), account, Integer.parseInt(fields[1]));
        }

        String encode() {
            return transfer + " " + amount;
        }
    }

    final int number;
    final SimWorkerSupervisor supervisor;
    final long orderOffset;
    final List<Posting> postings;
    private final Map<Posting, Long> ackedAt = new HashMap<>();
    Status status = Status.UNFINISHED;

    Transfer(int number, SimWorkerSupervisor supervisor, long orderOffset, Order order) {
        this.number = number;
        this.supervisor = supervisor;
        this.orderOffset = orderOffset;
        this.postings = List.of(
                new Posting(number, order.from(), -order.amount()), new Posting(number, order.to(), order.amount()));
    }

    void onAcked(Posting posting, long offset) {
        ackedAt.put(posting, offset);
    }

    boolean mayBeCommitted() {
        return status == Status.IN_DOUBT || status == Status.COMMITTED;
    }

    /** Whether a reader at these offsets, one for each account, is past both postings. They must have been acked. */
    boolean liesBefore(long[] positions) {
        return postings.stream().allMatch(posting -> ackedAt.get(posting) < positions[posting.account()]);
    }

    @Override
    public String toString() {
        return "transfer %d (order %d of %s, %s)".formatted(number, orderOffset, supervisor.id(), status);
    }
}
