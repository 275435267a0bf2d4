package io.tideline.chaos.history;

import io.tideline.testkit.console.CommandFailure;
import java.util.BitSet;
import java.util.OptionalLong;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/**
 * The check that numbered records are read once each, in their writer's order within a partition, and that none is missing.
 * Record N belongs to writer N modulo the number of writers. The checker keeps one bit for each record.
 */
public final class RecordChecker {
    private final int writers;
    private final BitSet[] seenByWriter;
    private final long[] lastByPartitionAndWriter;
    private long count;

    public RecordChecker(int partitions, int writers) {
        this.writers = writers;
        this.seenByWriter = Stream.generate(BitSet::new).limit(writers).toArray(BitSet[]::new);
        this.lastByPartitionAndWriter = new long[partitions * writers];
    }

    public boolean contains(long number) {
        return seenByWriter[writerOf(number)].get(Math.toIntExact(number / writers));
    }

    /** Notes a record that was read, and returns false if it was read before. */
    public boolean add(long number) {
        if (contains(number)) {
            return false;
        }
        seenByWriter[writerOf(number)].set((int) (number / writers));
        count++;
        return true;
    }

    /** Notes the place of a record, and returns its writer's previous one in the partition if that was written later. */
    public OptionalLong overtakenBy(int partition, long number) {
        int slot = partition * writers + writerOf(number);
        long previous = lastByPartitionAndWriter[slot];
        lastByPartitionAndWriter[slot] = number;
        return previous > number ? OptionalLong.of(previous) : OptionalLong.empty();
    }

    /** Notes a record that was read, and throws if it is a duplicate or out of order. */
    public void require(int partition, long number) {
        if (!add(number)) {
            throw violation("record %d was read twice, in partition %d".formatted(number, partition));
        }
        OptionalLong later = overtakenBy(partition, number);
        if (later.isPresent()) {
            throw violation(
                    "record %d comes after record %d in partition %d".formatted(number, later.getAsLong(), partition));
        }
    }

    /** Throws unless what was read is the first so many records of each writer, and no others. */
    public void requireExactly(long... writtenByWriter) {
        long written = LongStream.of(writtenByWriter).sum();
        for (int writer = 0; writer < writers; writer++) {
            long firstMissing = seenByWriter[writer].nextClearBit(0);
            if (firstMissing < writtenByWriter[writer]) {
                throw violation("record %d was acknowledged but is missing; %d of %d were read"
                        .formatted(firstMissing * writers + writer, count, written));
            }
        }
        if (count > written) {
            throw violation("%d records were read, but only %d written".formatted(count, written));
        }
    }

    public long count() {
        return count;
    }

    public static CommandFailure neverWritten(int partition) {
        return violation("partition " + partition + " holds a record that was never written");
    }

    private int writerOf(long number) {
        return (int) (number % writers);
    }

    private static CommandFailure violation(String what) {
        return new CommandFailure("Verification failed: " + what + ".");
    }
}
