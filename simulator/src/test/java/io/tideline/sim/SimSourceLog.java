package io.tideline.sim;

import com.google.common.collect.Iterables;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.log.state.EpochOffset;
import io.tideline.record.BatchView;
import io.tideline.server.mirror.source.SourceFetch;
import io.tideline.server.mirror.source.SourceOffsets;
import io.tideline.server.mirror.source.SourcePosition;
import io.tideline.testing.TestBatches;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;

/** One partition of a {@link SimSource}: a log whose records are all committed, and a memory of all that it ever held. */
final class SimSourceLog {
    /** @param previous the batch that it was appended after, or null */
    private record Written(ByteBuffer previous) {}

    private final List<BatchView> batches = new ArrayList<>();
    private final NavigableMap<Integer, Long> epochStarts = new TreeMap<>(Map.of(0, 0L));
    private final Map<Long, Long> openTransactions = new TreeMap<>();
    private final Map<ByteBuffer, Written> history = new HashMap<>();
    private long start;
    private long end;
    private int leader = 1;

    long start() {
        return start;
    }

    long end() {
        return end;
    }

    int epoch() {
        return epochStarts.lastKey();
    }

    int leader() {
        return leader;
    }

    List<BatchView> batches() {
        return batches;
    }

    Set<Long> openProducers() {
        return new TreeSet<>(openTransactions.keySet());
    }

    SourceOffsets offsets() {
        return new SourceOffsets(
                start, Math.max(start, openTransactions.values().stream().reduce(end, Math::min)), end);
    }

    /** Appends each value as a batch of its own. */
    void write(String... values) {
        List.of(values).forEach(value -> append(TestBatches.of(value)));
    }

    void append(ByteBuffer bytes) {
        BatchView batch = BatchView.of(bytes);
        batch.stamp(end, epoch());
        history.put(
                batch.bytes(),
                new Written(
                        batches.isEmpty() ? null : Iterables.getLast(batches).bytes()));
        batches.add(batch);
        end = batch.endOffset();
        track(batch);
    }

    void endTransaction(long producerId, boolean commit, int coordinatorEpoch) {
        append(new EndTxnMarker(commit, coordinatorEpoch).toBatch(producerId, (short) 0, TestBatches.TIMESTAMP));
    }

    /** Moves the leadership to another broker, after this many elections. */
    void elect(int elections) {
        epochStarts.put(epoch() + elections, end);
        leader = leader % SimSource.BROKERS + 1;
    }

    /** Elects a leader that lacks the batches which end beyond this offset. */
    void electUncleanly(long offset) {
        int next = epoch() + 1;
        while (!batches.isEmpty() && end > offset && Iterables.getLast(batches).baseOffset() >= start) {
            end = batches.remove(batches.size() - 1).baseOffset();
        }
        epochStarts.values().removeIf(epochStart -> epochStart >= end);
        epochStarts.put(next, end);
        openTransactions.clear();
        batches.forEach(this::track);
    }

    void trim(long offset) {
        start = Math.max(start, offset);
        batches.removeIf(batch -> batch.endOffset() <= start);
    }

    /** Brings the log's first batches back, as the election of a replica that has not heard of a trim does. */
    void undoTrim(List<BatchView> untrimmed) {
        batches.clear();
        batches.addAll(untrimmed);
        start = untrimmed.get(0).baseOffset();
    }

    /** Removes the batches that begin at these offsets, as a cleaner does. */
    void compact(Long... baseOffsets) {
        batches.removeIf(batch -> List.of(baseOffsets).contains(batch.baseOffset()));
    }

    /** Whether the log once held exactly this batch, and right after {@code previous} unless that is null. */
    boolean hasHeld(BatchView batch, BatchView previous) {
        Written written = history.get(batch.bytes());
        return written != null
                && (previous == null
                        || (written.previous() == null
                                ? previous.endOffset() == batch.baseOffset()
                                : previous.bytes().equals(written.previous())));
    }

    /** Answers as a Kafka leader does. It returns at least one batch unless {@code maxBytes} is used up. */
    SourceFetch.Result fetch(int broker, SourcePosition position, int maxBytes) {
        if (broker != leader || (position.currentLeaderEpoch() >= 0 && position.currentLeaderEpoch() != epoch())) {
            return new SourceFetch.Refused(SourceFetch.Cause.RETRIABLE, "The leader has moved.");
        }
        var outOfRange = new SourceFetch.Refused(SourceFetch.Cause.OUT_OF_RANGE, "The offset is out of range.");
        if (position.offset() < start || position.lastFetchedEpoch() > epoch()) {
            return outOfRange;
        }
        if (position.lastFetchedEpoch() >= 0) {
            int asked = position.lastFetchedEpoch();
            int common = Objects.requireNonNullElse(epochStarts.floorKey(asked), asked);
            long commonEnd =
                    asked == epoch() ? end : epochStarts.higherEntry(asked).getValue();
            if (common < asked || commonEnd < position.offset()) {
                return new SourceFetch.Diverged(new EpochOffset(common, commonEnd));
            }
        }
        return position.offset() > end
                ? outOfRange
                : new SourceFetch.Batches(read(position.offset(), maxBytes), offsets());
    }

    private ByteBuffer read(long offset, int maxBytes) {
        List<ByteBuffer> found = new ArrayList<>();
        int size = 0;
        for (int i = 0; i < batches.size() && size < maxBytes && offset < end; i++) {
            if (batches.get(i).endOffset() > offset) {
                found.add(batches.get(i).bytes());
                size += batches.get(i).sizeInBytes();
            }
        }
        ByteBuffer all = ByteBuffer.allocate(size);
        found.forEach(all::put);
        return all.flip();
    }

    private void track(BatchView batch) {
        if (batch.isControl()) {
            openTransactions.remove(batch.producerId());
        } else if (batch.isTransactional()) {
            openTransactions.putIfAbsent(batch.producerId(), batch.baseOffset());
        }
    }
}
