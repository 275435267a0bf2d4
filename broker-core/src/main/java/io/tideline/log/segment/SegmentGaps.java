package io.tideline.log.segment;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.BatchScanner;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.GapIndex;
import io.tideline.log.format.LogFolder;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The gap state of a segment: whether it skips offsets, and where its {@link GapIndex} is. Most have neither. */
final class SegmentGaps {
    private final LogFolder folder;
    private final long baseOffset;
    private volatile boolean seen;
    private volatile @Nullable Path file;

    SegmentGaps(LogFolder folder, long baseOffset) {
        this.folder = folder;
        this.baseOffset = baseOffset;
    }

    /** Looks for the gap index of a stored segment. */
    void findFile() throws IOException {
        Path live = folder.file(FileKind.GAP_INDEX, baseOffset);
        if (folder.disk().exists(live)) {
            file = live;
            seen = true;
        }
    }

    void noteGap() {
        seen = true;
    }

    boolean anySeen() {
        return seen;
    }

    @Nullable
    GapIndex index(BatchScanner.Extent segment) {
        Path now = file;
        return now == null ? null : new GapIndex(folder.disk(), now, segment);
    }

    /** Creates the file that {@link #finish} puts in place. */
    DiskFile begin(FileSuffix suffix) throws IOException {
        // The old draft is deleted, not emptied, because a scrub that a truncation invalidated may still write to it.
        folder.disk().delete(draft(suffix));
        return folder.disk().open(draft(suffix), Disk.Mode.CREATE);
    }

    /** Puts the file in place. It is durable once the folder is synced. */
    void finish(FileSuffix suffix) throws IOException {
        seen = true;
        if (suffix == FileSuffix.LIVE) {
            rename(draft(suffix), suffix);
        } else {
            file = draft(suffix);
        }
    }

    void moveTo(FileSuffix suffix) throws IOException {
        Path now = file;
        if (now != null) {
            rename(now, suffix);
        }
    }

    private Path draft(FileSuffix suffix) {
        return folder.file(FileKind.GAP_INDEX, baseOffset, suffix == FileSuffix.LIVE ? FileSuffix.TEMPORARY : suffix);
    }

    private void rename(Path from, FileSuffix suffix) throws IOException {
        Path to = folder.file(FileKind.GAP_INDEX, baseOffset, suffix);
        folder.disk().rename(from, to);
        file = to;
    }
}
