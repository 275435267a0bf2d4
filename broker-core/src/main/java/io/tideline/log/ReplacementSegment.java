package io.tideline.log;

import io.tideline.log.format.EndTxnMarker;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.segment.LogSegment;
import io.tideline.record.BatchView;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.HashSet;
import java.util.List;
import java.util.Set;

/**
 * The segment that the cleaner writes in place of a group. The rename of its finished {@code .log} to {@code .swap}
 * commits it: recovery deletes it before that moment, and the group after it. Closing it uncommitted deletes it.
 */
final class ReplacementSegment implements Closeable {
    private static final int BUFFER_BYTES = 256 << 10;

    private final LogState log;
    private final CleanerSource source;
    private final List<LogSegment> group;
    private final LogSegment segment;
    private final ByteBuffer buffer;
    private final Set<Long> droppedAborts = new HashSet<>();
    private boolean dropsMarkers;
    private boolean changed;
    private boolean committed;

    private ReplacementSegment(LogState log, CleanerSource source, List<LogSegment> group, LogSegment segment) {
        this.log = log;
        this.source = source;
        this.group = group;
        this.segment = segment;
        this.buffer =
                ByteBuffer.allocate(Math.min(BUFFER_BYTES, log.config.roll().segmentBytes()));
        this.changed = group.size() > 1;
    }

    static ReplacementSegment create(LogState log, CleanerSource source, List<LogSegment> group) throws IOException {
        source.checkNotOvertaken();
        return new ReplacementSegment(
                log, source, group, LogSegment.create(log.folder, group.get(0).baseOffset(), FileSuffix.CLEANED));
    }

    void keep(ByteBuffer batch) throws IOException {
        if (batch.remaining() > buffer.remaining()) {
            drain();
        }
        if (batch.remaining() > buffer.remaining()) {
            write(batch);
        } else {
            buffer.put(batch);
        }
    }

    void keepChanged(ByteBuffer batch, BatchView original) throws IOException {
        changed |= !batch.equals(original.bytes());
        keep(batch);
    }

    void noteDropped() {
        changed = true;
    }

    void noteMarkerDropped(long offset, EndTxnMarker marker) {
        dropsMarkers = true;
        if (!marker.commit()) {
            droppedAborts.add(offset);
        }
    }

    boolean swapInIfChanged() throws IOException {
        if (!changed) {
            return false;
        }
        drain();
        segment.seal();
        segment.syncBatches();
        segment.syncIndexes();
        if (segment.hasGaps()) {
            segment.writeGapIndex(FileSuffix.CLEANED);
        }
        log.maintain(() -> {
            if (!source.isOvertaken()) {
                if (dropsMarkers) {
                    // Replayed from one of these, a transaction that was open there would never end.
                    log.snapshots.deleteBetween(-1, group.get(group.size() - 1).endOffset());
                    log.folder.sync();
                }
                SegmentAborts aborts = log.aborts.prepareMerge(group, droppedAborts);
                log.maintainOrFail(() -> swap(aborts));
                log.aborts.saveBelow(log.offsets.settled);
            }
        });
        if (!committed) {
            source.checkNotOvertaken();
        }
        return true;
    }

    @Override
    public void close() throws IOException {
        if (!committed) {
            segment.retire();
            // A closed log's folder may be gone or another's by now. If not, recovery deletes the files.
            if (log.health.isOpen()) {
                for (FileKind kind :
                        List.of(FileKind.LOG, FileKind.OFFSET_INDEX, FileKind.TIME_INDEX, FileKind.GAP_INDEX)) {
                    log.folder.disk().delete(log.folder.file(kind, segment.baseOffset(), FileSuffix.CLEANED));
                }
            }
        }
    }

    private void swap(SegmentAborts aborts) throws IOException {
        committed = true;
        segment.moveTo(FileSuffix.SWAP);
        log.folder.sync();
        log.segments.exclusively(() -> {
            log.segments.replace(group, segment);
            log.aborts.replace(group, aborts);
        });
        log.snapshots.deleteBetween(segment.baseOffset(), Math.max(segment.baseOffset() + 1, segment.endOffset()));
        SwapFileRecovery.makeWayForSwap(
                log.folder,
                segment.baseOffset(),
                group.stream().skip(1).map(LogSegment::baseOffset).toList());
        segment.moveTo(FileSuffix.LIVE);
        log.folder.sync();
        segment.release();
    }

    private void drain() throws IOException {
        if (buffer.position() > 0) {
            write(buffer.flip());
            buffer.clear();
        }
    }

    private void write(ByteBuffer batches) throws IOException {
        source.throttle(batches.remaining());
        // Producers may have taken the room that there was when the pass began.
        if (!log.directory.space.canSpare(batches.remaining())) {
            throw new DiskFullException("The disk of " + log.name + " filled up during its compaction");
        }
        segment.append(batches, batches.position(), batches.limit(), log.config.indexIntervalBytes());
    }
}
