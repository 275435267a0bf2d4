package io.tideline.server.mirror.verify;

import com.google.common.collect.LinkedListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.hash.Hashing;
import io.tideline.internal.CompactionCheckState;
import io.tideline.internal.ComparedRecord;
import io.tideline.internal.ComparedRecord.Outcome;
import io.tideline.log.format.EndTxnMarker;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/**
 * The check that compaction explains each record that one side of a compacted partition lacks. A cleaner removes a record
 * that is aborted, has no key, or has a later committed record of its key. It removes an expired tombstone or marker only
 * after what that deletes or decides. The explanation may lie in a later stretch, so the check has a state. Its tables
 * are bounded, and what they cannot decide counts as unchecked.
 */
final class CompactionCheck {
    static final int SOURCE = 1;
    static final int COPY = 2;
    static final int BOTH = SOURCE | COPY;
    /** Three full tables take about 3 MB in a request. */
    static final int MAX_ENTRIES = 50_000;

    /**
     * What is known of one side's log.
     *
     * @param removedBelow retention explains whatever it lacks below this offset
     * @param goesOn whether it has records beyond the end of the verification, which its cleaner has seen and we have not
     */
    record Extent(long removedBelow, boolean goesOn) {}

    private final Extent source;
    private final Extent copy;
    private final long startedMs;
    private final long expiredBeforeMs;
    private final VerificationTally tally;
    /** Records are judged in the order of their offsets, each once the outcome of its transaction is known. */
    private final Deque<ComparedRecord.Builder> held = new ArrayDeque<>();

    private final ListMultimap<Long, ComparedRecord.Builder> openByProducer = LinkedListMultimap.create();
    private final Map<Long, ComparedRecord> missing = new LinkedHashMap<>();
    /** No key leaves it, so until it is full it has every key that has had a value. */
    private final Map<Long, Integer> values;

    private boolean overflowed;

    /** @param expiredBeforeMs the time that lies {@code delete.retention.ms} back */
    CompactionCheck(
            CompactionCheckState state, Extent source, Extent copy, long expiredBeforeMs, VerificationTally tally) {
        this.source = source;
        this.copy = copy;
        this.startedMs = state.getStartedMs();
        this.expiredBeforeMs = expiredBeforeMs;
        this.tally = tally;
        this.values = new LinkedHashMap<>(state.getValuesMap());
        this.overflowed = state.getOverflowed();
        state.getHeldList().forEach(record -> hold(record.toBuilder()));
        state.getMissingList().forEach(record -> missing.put(record.getKeyHash(), record));
    }

    /** Takes every record that any side has, in the order of offsets. */
    void onRecord(BatchView batch, RecordCursor cursor, int sides) {
        var record = ComparedRecord.newBuilder()
                .setOffset(cursor.offset())
                .setSides(sides)
                .setExpired(cursor.timestamp() <= expiredBeforeMs);
        ByteBuffer key = cursor.key();
        if (batch.isControl()) {
            onMarker(batch, record.build());
        } else if (key == null) {
            tally.removed(sides == BOTH ? 0 : 1);
        } else {
            record.setKeyHash(Hashing.murmur3_128().hashBytes(key.duplicate()).asLong())
                    .setTombstone(!cursor.hasValue());
            hold(
                    batch.isTransactional()
                            ? record.setOutcome(Outcome.OUTCOME_OPEN).setProducerId(batch.producerId())
                            : record);
        }
        while (!held.isEmpty() && (held.getFirst().getOutcome() != Outcome.OUTCOME_OPEN || held.size() > MAX_ENTRIES)) {
            judgeFirst();
        }
    }

    /** The state for the next stretch. */
    CompactionCheckState state() {
        var state = CompactionCheckState.newBuilder()
                .setStartedMs(startedMs)
                .setOverflowed(overflowed)
                .addAllMissing(missing.values())
                .putAllValues(values);
        held.forEach(state::addHeld);
        return state.build();
    }

    /** Ends the last stretch, and counts what nothing has explained. */
    void finish() {
        while (!held.isEmpty()) {
            judgeFirst();
        }
        for (ComparedRecord record : missing.values()) {
            if (isTrimmed(record)) {
                tally.removed(1);
            } else if (record.getDoubtful() || sideLacking(record).goesOn()) {
                tally.unchecked();
            } else {
                tally.missing(record.getOffset(), record.getSides() == SOURCE);
            }
        }
    }

    private void hold(ComparedRecord.Builder record) {
        held.add(record);
        if (record.getOutcome() == Outcome.OUTCOME_OPEN) {
            openByProducer.put(record.getProducerId(), record);
        }
    }

    private void onMarker(BatchView batch, ComparedRecord marker) {
        List<ComparedRecord.Builder> decided = openByProducer.removeAll(batch.producerId());
        Outcome outcome = EndTxnMarker.isCommit(batch) ? Outcome.OUTCOME_COMMITTED : Outcome.OUTCOME_ABORTED;
        decided.forEach(record -> record.setOutcome(outcome));
        if (marker.getSides() == BOTH || isTrimmed(marker)) {
            return;
        }
        boolean stillNeeded = decided.stream().anyMatch(record -> record.getSides() != marker.getSides());
        if (!marker.getExpired() || (stillNeeded && !mayHaveExpiredMeanwhile())) {
            tally.missing(marker.getOffset(), marker.getSides() == SOURCE);
        } else if (stillNeeded || overflowed) {
            tally.unchecked();
        }
    }

    private void judgeFirst() {
        ComparedRecord record = held.removeFirst().build();
        if (record.getOutcome() == Outcome.OUTCOME_ABORTED) {
            tally.removed(record.getSides() == BOTH ? 0 : 1);
            return;
        }
        boolean open = record.getOutcome() == Outcome.OUTCOME_OPEN;
        if (open) {
            openByProducer.get(record.getProducerId()).remove(0);
            overflowed = true;
        }
        ComparedRecord earlier = missing.remove(record.getKeyHash());
        if (earlier != null && open) {
            tally.unchecked();
        } else if (earlier != null) {
            tally.removed(1);
        }
        if (record.getSides() != BOTH) {
            judgeMissing(record.toBuilder().setDoubtful(open));
        }
        if (!record.getTombstone() && (values.size() < MAX_ENTRIES || values.containsKey(record.getKeyHash()))) {
            values.merge(record.getKeyHash(), record.getSides(), (some, more) -> some | more);
        } else if (record.getTombstone() && !open) {
            values.computeIfPresent(record.getKeyHash(), (key, sides) -> sides & ~record.getSides());
        }
    }

    private void judgeMissing(ComparedRecord.Builder record) {
        boolean explained = isTrimmed(record.build());
        if (record.getTombstone() && record.getExpired()) {
            boolean known = values.size() < MAX_ENTRIES || values.containsKey(record.getKeyHash());
            boolean keptValue = (values.getOrDefault(record.getKeyHash(), 0) & ~record.getSides()) != 0;
            explained |= known && !keptValue;
            record.setDoubtful(record.getDoubtful() || !known || overflowed || mayHaveExpiredMeanwhile());
        }
        if (explained) {
            tally.removed(1);
        } else if (missing.size() < MAX_ENTRIES) {
            missing.put(record.getKeyHash(), record.build());
        } else {
            tally.unchecked();
        }
    }

    /** Whether a cleaner has had time to remove first a record that was seen, and then its tombstone or marker. */
    private boolean mayHaveExpiredMeanwhile() {
        return startedMs < expiredBeforeMs;
    }

    private boolean isTrimmed(ComparedRecord record) {
        return record.getOffset() < sideLacking(record).removedBelow();
    }

    private Extent sideLacking(ComparedRecord record) {
        return record.getSides() == SOURCE ? copy : source;
    }
}
