package io.tideline.log.txn;

import io.tideline.log.format.AbortEntry;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.Corruption;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** The aborted transactions whose markers lie in one segment, in marker order. Thread-safe, and does no I/O. */
public final class SegmentAborts {
    /** This checksum matches no file, so the next start reads the segment again. */
    private static final long IMPOSSIBLE_CHECKSUM = -1;

    /** Null while the entries are only in the file. */
    private @Nullable List<AbortEntry> entries = new ArrayList<>();

    private long lowestFirstOffset = Long.MAX_VALUE;
    private long lastMarkerOffset = -1;

    /** The checksum of the file as it was last written. Empty if there is no file. */
    private OptionalLong checksum = OptionalLong.empty();

    private boolean unsaved = true;
    private boolean usedLately;

    /** The corruption that prevented the entries from being rebuilt, if any. */
    private @Nullable Corruption corruption;

    static SegmentAborts unsaved(List<AbortEntry> entries) {
        var aborts = new SegmentAborts();
        entries.forEach(aborts::add);
        return aborts;
    }

    static SegmentAborts saved(List<AbortEntry> entries) {
        SegmentAborts aborts = unsaved(entries);
        aborts.onSaved(entries);
        return aborts;
    }

    static SegmentAborts unknown(Corruption corruption) {
        var aborts = new SegmentAborts();
        aborts.corruption = corruption;

        return aborts;
    }

    synchronized void add(AbortEntry entry) {
        Objects.requireNonNull(entries, "the active segment's aborts stay in memory")
                .add(entry);
        lowestFirstOffset = Math.min(lowestFirstOffset, entry.firstOffset());
        lastMarkerOffset = entry.markerOffset();
        unsaved = true;
    }

    synchronized int countInMemory() {
        return entries == null ? 0 : entries.size();
    }

    /** Empty if the entries are only in the file. */
    synchronized Optional<List<AbortEntry>> all() throws CorruptLogException {
        checkKnown();
        return Optional.ofNullable(entries).map(List::copyOf);
    }

    /**
     * Adds the entries that overlap the range to {@code found}.
     *
     * @return false if the entries must first be loaded from the file
     */
    synchronized boolean collect(long from, long toExclusive, List<AbortEntry> found) throws CorruptLogException {
        checkKnown();
        if (lastMarkerOffset < from || lowestFirstOffset >= toExclusive) {
            return true;
        }
        usedLately = true;
        if (entries == null) {
            return false;
        }
        int at = Collections.binarySearch(
                entries, new AbortEntry(0, 0, from, 0), Comparator.comparingLong(AbortEntry::markerOffset));
        for (AbortEntry entry : entries.subList(at < 0 ? -at - 1 : at, entries.size())) {
            if (entry.firstOffset() < toExclusive) {
                found.add(entry);
            }
            if (entry.lastStableOffset() >= toExclusive) {
                break;
            }
        }
        return true;
    }

    synchronized OptionalLong checksum() {
        return checksum;
    }

    /** The checksum for the checkpoint. A segment with an unwritten file must not look like one without aborts. */
    synchronized OptionalLong checksumToRecord() {
        return unsaved && checksum.isEmpty() ? OptionalLong.of(IMPOSSIBLE_CHECKSUM) : checksum;
    }

    synchronized boolean needsSaving() {
        return unsaved && corruption == null;
    }

    synchronized void onSaved(List<AbortEntry> written) {
        checksum = written.isEmpty() ? OptionalLong.empty() : OptionalLong.of(AbortEntry.checksumOf(written));
        unsaved = written.size() != countInMemory();
    }

    /** Drops saved entries from memory, unless they have been used since the last call. */
    synchronized void releaseIfIdle() {
        if (!unsaved && !usedLately) {
            entries = null;
        }
        usedLately = false;
    }

    private void checkKnown() throws CorruptLogException {
        if (corruption != null) {
            throw new CorruptLogException(corruption);
        }
    }
}
