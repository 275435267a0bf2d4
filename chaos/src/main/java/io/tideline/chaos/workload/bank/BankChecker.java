package io.tideline.chaos.workload.bank;

import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.Verdict;
import io.tideline.client.TopicPartition;
import java.util.BitSet;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;

/**
 * The checker of what one {@code read_committed} consumer reads of the postings. It keeps a few bits for each order.
 */
final class BankChecker {
    static final Check APPLIED_TWICE = new Check("applied-twice", "No transfer is applied twice");
    static final Check NOT_APPLIED = new Check("not-applied", "Every transfer is applied");
    static final Check TOTAL_CHANGED = new Check("total-changed", "The accounts' total never changes");
    static final Check UNCOMMITTED_READ = new Check("uncommitted-read", "No open or aborted transaction is read");
    static final Check PARTIAL = new Check("partial-commit", "A committed transaction is read whole");
    static final Check STUCK = new Check("stuck-lso", "Every transaction ends, whatever became of its producer");

    /** One side of the orders of one partition. */
    private record Side(int partition, boolean debit) {
        String of(long offset) {
            return "The %s of order %d of partition %d".formatted(debit ? "debit" : "credit", offset, partition);
        }
    }

    /** A transaction of which only a part has been read. Its partitions get their markers at different moments. */
    private record Part(int missing, long sum) {}

    private final String reader;
    private final KnownOutcomes outcomes;
    private final Verdict verdict;
    private final Map<Side, BitSet> applied = new HashMap<>();
    private final Map<Integer, Part> parts = new TreeMap<>();

    /** Transactions that were read when they might have been committed. */
    private final BitSet trusted = new BitSet();

    BankChecker(String reader, KnownOutcomes outcomes, Verdict verdict) {
        this.reader = reader;
        this.outcomes = outcomes;
        this.verdict = verdict;
        verdict.made(APPLIED_TWICE, NOT_APPLIED, TOTAL_CHANGED, UNCOMMITTED_READ, PARTIAL, STUCK);
    }

    void onRead(Posting posting) {
        int transaction = posting.transaction();
        if (outcomes.mayBeCommitted(transaction)) {
            trusted.set(transaction);
        } else {
            violated(UNCOMMITTED_READ, "Transaction %d was read while open or aborted".formatted(transaction));
        }
        var side = new Side(posting.orderPartition(), posting.amount() < 0);
        BitSet orders = appliedOn(side);
        if (orders.get(posting.orderOffset())) {
            violated(APPLIED_TWICE, side.of(posting.orderOffset()) + " came again, in transaction " + transaction);
        }
        orders.set(posting.orderOffset());

        Part before = parts.getOrDefault(transaction, new Part(posting.postings(), 0));
        var part = new Part(before.missing - 1, before.sum + posting.amount());
        if (part.missing > 0) {
            parts.put(transaction, part);
        } else {
            parts.remove(transaction);
            checkTotal(part.sum, "Transaction " + transaction);
        }
    }

    /**
     * Makes the last checks, once the workers have stopped and everything stable has been read.
     *
     * @param orders how many each partition has
     */
    void conclude(Map<TopicPartition, Long> orders) {
        orders.forEach((partition, count) -> {
            checkApplied(new Side(partition.partition(), true), count);
            checkApplied(new Side(partition.partition(), false), count);
        });
        parts.forEach((transaction, part) ->
                violated(PARTIAL, "Transaction %d lacks %d of its records".formatted(transaction, part.missing)));
        checkTotal(parts.values().stream().mapToLong(Part::sum).sum(), "What was read of partial transactions");
        outcomes.committed().stream()
                .filter(transaction -> !trusted.get(transaction))
                .forEach(transaction ->
                        violated(PARTIAL, "Transaction %d committed, but is missing".formatted(transaction)));
        trusted.stream()
                .filter(transaction -> !outcomes.mayBeCommitted(transaction))
                .forEach(transaction -> violated(
                        UNCOMMITTED_READ, "Transaction %d was read, though its commit failed".formatted(transaction)));
    }

    /** Checks that no transaction is open. Call it long after the last one should have timed out. */
    void checkStable(Map<TopicPartition, Long> stableOffsets, Map<TopicPartition, Long> highWatermarks) {
        highWatermarks.forEach((partition, end) -> {
            long stable = stableOffsets.getOrDefault(partition, 0L);
            if (stable < end) {
                violated(STUCK, "%s is stable only below %d, and ends at %d".formatted(partition, stable, end));
            }
        });
    }

    private void checkApplied(Side side, long count) {
        BitSet orders = appliedOn(side);
        for (int offset = orders.nextClearBit(0); offset < count; offset = orders.nextClearBit(offset + 1)) {
            violated(NOT_APPLIED, side.of(offset) + " is missing");
        }
    }

    private void checkTotal(long change, String cause) {
        if (change != 0) {
            violated(TOTAL_CHANGED, "%s changed the total by %d".formatted(cause, change));
        }
    }

    private BitSet appliedOn(Side side) {
        return applied.computeIfAbsent(side, absent -> new BitSet());
    }

    private void violated(Check check, String what) {
        verdict.violated(check, "%s (%s).".formatted(what, reader));
    }
}
