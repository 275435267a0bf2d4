package io.tideline.log.format;

import io.tideline.record.BatchView;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** A check of a segment's offset index and time index against its batches. It finds the first fault of each. */
public final class IndexCheck {
    private final IndexEntries offsets;
    private final IndexEntries times;
    private final boolean sealed;
    private Optional<Corruption> offsetFault;
    private Optional<Corruption> timeFault;

    private boolean entryPositionSeen;
    private long maxTimestamp = BatchView.NO_TIMESTAMP;
    private long indexedTimestamp = BatchView.NO_TIMESTAMP;

    private IndexCheck(IndexEntries offsets, IndexEntries times, boolean sealed) {
        this.offsets = offsets;
        this.times = times;
        this.sealed = sealed;
        this.offsetFault = offsets.flaw();
        this.timeFault = times.flaw();
    }

    /** @param sealed whether the indexes must be complete */
    public static IndexCheck of(LogFolder folder, long baseOffset, boolean sealed) throws IOException {
        return new IndexCheck(
                IndexEntries.read(folder.disk(), folder.file(FileKind.OFFSET_INDEX, baseOffset), baseOffset),
                IndexEntries.read(folder.disk(), folder.file(FileKind.TIME_INDEX, baseOffset), baseOffset),
                sealed);
    }

    /** Takes each batch of the segment in turn. */
    public void accept(BatchView batch, long position) {
        long lastOffset = batch.endOffset() - 1;
        boolean isNewMax = batch.maxTimestamp() > maxTimestamp;
        maxTimestamp = Math.max(maxTimestamp, batch.maxTimestamp());
        if (timeFault.isEmpty() && times.hasEntry() && times.offset() <= lastOffset) {
            if (isNewMax && times.offset() >= batch.baseOffset() && times.timestampMs() == maxTimestamp) {
                indexedTimestamp = maxTimestamp;
                times.advance();
            } else {
                timeFault =
                        Optional.of(times.corruption("the batch at that offset is not the first with that timestamp"));
            }
        }
        if (offsetFault.isEmpty() && offsets.hasEntry()) {
            // An older Kafka follower's entry has the position of one batch and the offset of a later one.
            entryPositionSeen |= offsets.batchPosition() == position;
            if (entryPositionSeen && offsets.offset() == lastOffset) {
                entryPositionSeen = false;
                offsets.advance();
                expectMaxTimestamp();
            } else if (offsets.offset() <= lastOffset) {
                offsetFault = Optional.of(offsets.corruption("the batch with that offset is not at that position"));
            }
        }
    }

    /** Returns the faults found. Call it after the last batch. */
    public List<Corruption> faults() {
        if (offsetFault.isEmpty() && offsets.hasEntry()) {
            offsetFault = Optional.of(offsets.corruption("an entry names an offset that the segment does not have"));
        }
        if (timeFault.isEmpty() && times.hasEntry()) {
            timeFault = Optional.of(times.corruption("an entry names an offset that the segment does not have"));
        }
        expectMaxTimestamp();
        return Stream.concat(offsetFault.stream(), timeFault.stream()).toList();
    }

    private void expectMaxTimestamp() {
        // Kafka cannot tell a first entry of zeros from preallocation either, so timestamp 0 needs none.
        if (sealed && timeFault.isEmpty() && maxTimestamp > Math.max(0, indexedTimestamp)) {
            timeFault = Optional.of(times.corruption("the entry for timestamp " + maxTimestamp + " is missing"));
        }
    }
}
