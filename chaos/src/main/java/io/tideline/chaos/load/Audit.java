package io.tideline.chaos.load;

import io.tideline.testkit.console.CommandFailure;
import java.util.Arrays;
import java.util.BitSet;
import java.util.function.LongConsumer;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;

/** Checks that each record is read back intact, once, and in its writer's order within its partition. Throws at the first that is not. */
final class Audit implements Driver.Sink {
    private final Payloads payloads;
    private final int maxRecords;
    private final LongConsumer onRecord;
    private final BitSet seen = new BitSet();
    private final int writers;
    private final long[] lastByPartitionAndWriter;
    private long count;

    /** @param onRecord told the number of each good record */
    Audit(Load load, int partitions, LongConsumer onRecord) {
        this.payloads = new Payloads(load);
        this.maxRecords = load.maxRecords();
        this.onRecord = onRecord;
        this.writers = load.writers();
        this.lastByPartitionAndWriter = new long[partitions * writers];
        Arrays.fill(lastByPartitionAndWriter, Long.MIN_VALUE);
    }

    @Override
    public void accept(int partition, byte @Nullable [] key, byte @Nullable [] value) {
        if (value != null && value.length == 0) {
            return; // A writer's greeting.
        }
        if (value == null || !payloads.isIntact(key, value)) {
            throw violation("partition " + partition + " holds a record that was never written");
        }
        long sequence = Payloads.sequenceOf(value);
        if (sequence < 0 || sequence >= maxRecords) {
            throw violation("partition " + partition + " holds a record that was never written");
        }
        if (seen.get((int) sequence)) {
            throw violation("record " + sequence + " was read twice");
        }
        int slot = partition * writers + (int) sequence % writers;
        if (sequence < lastByPartitionAndWriter[slot]) {
            throw violation("record %d comes after record %d in partition %d"
                    .formatted(sequence, lastByPartitionAndWriter[slot], partition));
        }
        seen.set((int) sequence);
        lastByPartitionAndWriter[slot] = sequence;
        count++;
        onRecord.accept(sequence);
    }

    long count() {
        return count;
    }

    void requireExactly(long... writtenByWriter) {
        long written = LongStream.of(writtenByWriter).sum();
        for (int writer = 0; writer < writers; writer++) {
            for (long nth = 0; nth < writtenByWriter[writer]; nth++) {
                int sequence = (int) (nth * writers + writer);
                if (!seen.get(sequence)) {
                    throw violation("record %d was acknowledged but is missing; %d of %d were read"
                            .formatted(sequence, count, written));
                }
            }
        }
        if (count > written) {
            throw violation("%d records were read, but only %d written".formatted(count, written));
        }
    }

    private static CommandFailure violation(String what) {
        return new CommandFailure("Verification failed: " + what + ".");
    }
}
