package io.tideline.chaos.workload.records;

import com.google.common.collect.Range;
import com.google.common.collect.RangeSet;
import com.google.common.collect.TreeRangeSet;
import com.google.errorprone.annotations.FormatMethod;
import io.tideline.chaos.history.Check;
import io.tideline.chaos.history.History;
import io.tideline.chaos.history.RecordChecker;
import io.tideline.chaos.history.Verdict;
import io.tideline.client.TopicPartition;
import java.io.BufferedOutputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.LongBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/**
 * The checker that compares one partition's history with its final log. Sets of records are kept as ranges, and the
 * log's order in a scratch file, so memory grows by only a bit for each record.
 */
final class PartitionChecker {
    static final Check LOST = new Check("lost", "Every acked record is in the log");
    static final Check MISPLACED = new Check("misplaced", "Every acked record is at the offset that its ack named");
    static final Check DUPLICATED = new Check("duplicated", "No record is stored twice");
    static final Check REORDERED = new Check("reordered", "Each producer's acked records are in the order sent");
    static final Check NEVER_SENT = new Check("never-sent", "Every stored record was sent");
    static final Check FAILED_BUT_STORED =
            new Check("failed-but-stored", "No record that failed for certain is stored");
    static final Check READ_THEN_CUT = new Check("read-then-cut", "Whatever a consumer read is still there");
    static final Check MISREAD = new Check("misread", "Consumers get every offset once, in order, without an error");

    private static final long FOREIGN = -1;

    /** A partition's records, in offset order. */
    interface Log {
        void forEach(Visitor visitor) throws IOException;
    }

    interface Visitor {
        void visit(long offset, Optional<RecordId> id) throws IOException;
    }

    private final TopicPartition partition;
    private final PartitionHistory partitionHistory;
    private final Verdict verdict;
    private final RangeSet<Long> sent = TreeRangeSet.create();
    private final RangeSet<Long> acked = TreeRangeSet.create();
    private final RecordChecker stored = new RecordChecker(1, RecordId.MAX_PRODUCERS);
    private final Map<Integer, Long> nextByConsumer = new HashMap<>();
    private LongBuffer numbersByOffset = LongBuffer.allocate(0);
    private long endOffset;

    PartitionChecker(TopicPartition partition, PartitionHistory partitionHistory, Verdict verdict) {
        this.partition = partition;
        this.partitionHistory = partitionHistory;
        this.verdict = verdict;
    }

    void run(Log log, Path scratchFile) throws IOException {
        partitionHistory.forEachSend(send -> {
            add(sent, send.id());
            if (send.outcome() == PartitionHistory.Outcome.ACKED) {
                add(acked, send.id());
            }
        });
        verdict.made(LOST, MISPLACED, DUPLICATED, REORDERED, NEVER_SENT, FAILED_BUT_STORED, READ_THEN_CUT, MISREAD);
        try (var numbers = new DataOutputStream(new BufferedOutputStream(Files.newOutputStream(scratchFile)))) {
            log.forEach((offset, id) -> {
                for (; endOffset < offset; endOffset++) {
                    numbers.writeLong(FOREIGN);
                }
                numbers.writeLong(numberOf(id));
                endOffset++;
                checkStored(offset, id);
            });
        }
        try (FileChannel numbers =
                FileChannel.open(scratchFile, StandardOpenOption.READ, StandardOpenOption.DELETE_ON_CLOSE)) {
            numbersByOffset = numbers.map(FileChannel.MapMode.READ_ONLY, 0, numbers.size())
                    .asLongBuffer();
            partitionHistory.forEachSend(this::checkSend);
            partitionHistory.forEachRead(this::checkRead);
        }
    }

    private void checkStored(long offset, Optional<RecordId> found) {
        if (found.isEmpty() || !sent.contains(found.get().number())) {
            report(NEVER_SENT, "offset %d holds %s, which nobody sent there", offset, nameOf(found));
            return;
        }
        RecordId id = found.get();
        if (!stored.add(id.numberInPartition())) {
            report(DUPLICATED, "%s is stored again at offset %d", id, offset);
            return;
        }

        // A record whose outcome was unknown may land at any later time.
        if (acked.contains(id.number())) {
            stored.overtakenBy(0, id.numberInPartition())
                    .ifPresent(later -> report(
                            REORDERED,
                            "%s is at offset %d, after %s",
                            id,
                            offset,
                            new RecordId(id.producer(), id.partition(), later / RecordId.MAX_PRODUCERS)));
        }
    }

    private void checkSend(PartitionHistory.Send send) {
        boolean isStored = stored.contains(send.id().numberInPartition());
        if (send.outcome() == PartitionHistory.Outcome.FAILED && isStored) {
            report(
                    FAILED_BUT_STORED,
                    "%s failed for certain at %s, but is stored",
                    send.id(),
                    History.clock(send.answeredMs()));
        } else if (send.outcome() == PartitionHistory.Outcome.ACKED
                && !holds(send.offset(), send.id().number())) {
            report(
                    isStored ? MISPLACED : LOST,
                    "%s was acked at %s for offset %d, but is %s",
                    send.id(),
                    History.clock(send.answeredMs()),
                    send.offset(),
                    isStored ? "elsewhere" : "not in the log");
        }
    }

    private void checkRead(PartitionHistory.Read read) {
        if (!holds(read.offset(), numberOf(read.id()))) {
            report(
                    READ_THEN_CUT,
                    "consumer %d read %s at offset %d at %s, but the log has no such record there",
                    read.consumer(),
                    nameOf(read.id()),
                    read.offset(),
                    History.clock(read.atMs()));
        }
        long expected = nextByConsumer.getOrDefault(read.consumer(), 0L);
        if (read.offset() != expected) {
            report(MISREAD, "consumer %d got offset %d when %d was next", read.consumer(), read.offset(), expected);
        }
        nextByConsumer.put(read.consumer(), read.offset() + 1);
    }

    private boolean holds(long offset, long number) {
        return offset >= 0 && offset < endOffset && numbersByOffset.get(Math.toIntExact(offset)) == number;
    }

    @FormatMethod
    private void report(Check check, String format, Object... arguments) {
        verdict.violated(check, partition + ": " + String.format(Locale.ROOT, format, arguments) + ".");
    }

    private static void add(RangeSet<Long> set, RecordId id) {
        set.add(Range.closedOpen(id.number(), id.number() + 1));
    }

    private static long numberOf(Optional<RecordId> id) {
        return id.map(RecordId::number).orElse(FOREIGN);
    }

    private static String nameOf(Optional<RecordId> id) {
        return id.map(RecordId::toString).orElse("a foreign value");
    }
}
