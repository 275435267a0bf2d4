package io.tideline.sim;

import io.tideline.model.PartitionName;
import io.tideline.record.BatchValidator;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The reference copy of a partition's committed log. Whatever is acked, read by a consumer or found below any replica's
 * high watermark is entered here, and may never differ from what was entered for that offset before.
 */
final class History {
    private final PartitionName name;
    private final Scenario.Cleanup cleanup;
    /** The entries by offset. An ack can come before earlier ones, and leave nulls for a moment. */
    private final List<Entry> committed = new ArrayList<>();

    private final BitSet acked = new BitSet();
    private final BitSet consumed = new BitSet();
    private final Map<Integer, Integer> nextSequences = new HashMap<>();
    private final Map<Integer, Integer> lastOffsets = new HashMap<>();
    private int orderedEnd;
    private long highestStart;

    History(PartitionName name, Scenario.Cleanup cleanup) {
        this.name = name;
        this.cleanup = cleanup;
    }

    long endOffset() {
        return committed.size();
    }

    void onAck(long offset, Entry entry, SimBroker leader) {
        acked.set((int) offset);
        enter(offset, entry, leader);
    }

    /** @return the offset to read next */
    long onConsumed(long from, ByteBuffer batches, SimBroker leader) {
        long end = onRead(from, batches, leader);
        consumed.set((int) from, (int) end);
        return end;
    }

    /** Takes batches that {@code holder} says are committed, and returns where they end. */
    long onRead(long from, ByteBuffer batches, SimBroker holder) {
        BatchValidator.checkIntegrity(batches);
        long next = from;
        var batch = new BatchView();
        for (int at = batches.position(); at < batches.limit(); at += batch.sizeInBytes()) {
            RecordCursor records = RecordCursor.over(batch.wrap(batches, at));
            while (records.next()) {
                onGap(next, records.offset(), holder);
                enter(records.offset(), Entry.decode(records.valueBytes()), holder);
                next = records.offset() + 1;
            }
            onGap(next, batch.endOffset(), holder);
            next = batch.endOffset();
        }
        return next;
    }

    /** Only compaction may leave a gap, and only where a later record with the same key is committed. */
    void onGap(long from, long to, SimBroker holder) {
        for (long offset = from; offset < to; offset++) {
            Entry missing = at(offset);
            if (cleanup != Scenario.Cleanup.COMPACTION
                    || missing == null
                    || missing.successor().sequence() >= nextSequences.getOrDefault(missing.producer(), 0)) {
                throw lost(offset, holder + " has a gap there");
            }
        }
    }

    /** Only retention may move a log's start, and only over what is committed. */
    void onStart(long startOffset, SimBroker holder) {
        if (startOffset > (cleanup == Scenario.Cleanup.RETENTION ? endOffset() : 0)) {
            throw lost(startOffset - 1, "the log of " + holder + " starts after it");
        }
    }

    /** A replica that begins at this start has never seen the producers below it. */
    void noteStart(long startOffset) {
        highestStart = Math.max(highestStart, startOffset);
    }

    /** Names the strongest promise that was made for this offset. */
    AssertionError lost(long offset, String evidence) {
        Invariant invariant = acked.get((int) offset)
                ? Invariant.NO_ACKED_LOSS
                : consumed.get((int) offset) ? Invariant.NO_READ_IS_CUT : Invariant.REPLICAS_AGREE;
        return invariant.broken("%s committed %s at offset %d, but %s".formatted(name, at(offset), offset, evidence));
    }

    Entry at(long offset) {
        return offset < committed.size() ? committed.get((int) offset) : null;
    }

    private void enter(long offset, Entry entry, SimBroker holder) {
        Entry known = at(offset);
        if (known == null) {
            while (committed.size() <= offset) {
                committed.add(null);
            }
            committed.set((int) offset, entry);
            checkOrder();
        } else if (!known.equals(entry)) {
            throw lost(offset, holder + " has " + entry + " there");
        }
    }

    /** A duplicate, a gap and a swap all show as a wrong next number. */
    private void checkOrder() {
        for (Entry entry = at(orderedEnd); entry != null; entry = at(++orderedEnd)) {
            int expected = nextSequences.getOrDefault(entry.producer(), 0);
            // The ordering guarantee ends when retention has removed all of a producer's records, and here retention
            // can take seconds.
            if (lastOffsets.getOrDefault(entry.producer(), Integer.MAX_VALUE) < highestStart) {
                expected = Math.min(expected, entry.sequence());
            }
            nextSequences.put(entry.producer(), expected + 1);
            lastOffsets.put(entry.producer(), orderedEnd);
            if (entry.sequence() != expected) {
                throw Invariant.ONCE_IN_ORDER.broken("%s has %s at offset %d, where sequence %d belongs"
                        .formatted(name, entry, orderedEnd, expected));
            }
        }
    }
}
