package io.tideline.log.segment;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.BatchScanner;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.GapIndex;
import io.tideline.log.format.LogFolder;
import io.tideline.log.format.Stage;
import java.io.IOException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** Whether a segment has gaps between its offsets, and where its {@link GapIndex} is. Most have neither. */
final class SegmentGaps {
    private final LogFolder folder;
    private final long baseOffset;
    private volatile boolean seen;
    private volatile @Nullable Path file;

    SegmentGaps(LogFolder folder, long baseOffset) {
        this.folder = folder;
        this.baseOffset = baseOffset;
    }

    /** For a stored segment. */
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
    DiskFile begin(Stage stage) throws IOException {
        // Deleted and not emptied, because a scrub that a truncation has overtaken may still be writing to the old one.
        folder.disk().delete(draft(stage));
        return folder.disk().open(draft(stage), Disk.Mode.CREATE);
    }

    /** Durable once the folder is synced. */
    void finish(Stage stage) throws IOException {
        seen = true;
        if (stage == Stage.LIVE) {
            rename(draft(stage), stage);
        } else {
            file = draft(stage);
        }
    }

    void moveTo(Stage stage) throws IOException {
        Path now = file;
        if (now != null) {
            rename(now, stage);
        }
    }

    private Path draft(Stage stage) {
        return folder.file(FileKind.GAP_INDEX, baseOffset, stage == Stage.LIVE ? Stage.TEMPORARY : stage);
    }

    private void rename(Path from, Stage stage) throws IOException {
        Path to = folder.file(FileKind.GAP_INDEX, baseOffset, stage);
        folder.disk().rename(from, to);
        file = to;
    }
}
