package io.tideline.log.recovery;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.BatchScanner;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.segment.SegmentFiles;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.NavigableSet;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The first step of recovery: it finishes or undoes the swaps, truncations and deletions that a crash interrupted. */
final class SwapFileRecovery {
    private static final Logger LOG = LoggerFactory.getLogger(SwapFileRecovery.class);

    private SwapFileRecovery() {}

    static void clear(LogFolder folder) throws IOException {
        for (long base : folder.offsetsOf(FileKind.LOG, FileSuffix.SWAP)) {
            finishSwap(folder, base);
        }
        NavigableSet<Long> bases = folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE);
        for (long base : folder.offsetsOf(FileKind.LOG, FileSuffix.CUT)) {
            if (bases.contains(base)) {
                folder.disk().sync(folder.file(FileKind.LOG, base));
            }
        }
        for (String name : folder.disk().list(folder.path())) {
            if (isUnfinished(name) || isOrphanedIndex(name, bases)) {
                folder.disk().delete(folder.path().resolve(name));
            }
        }
    }

    private static void finishSwap(LogFolder folder, long base) throws IOException {
        Path swap = folder.file(FileKind.LOG, base, FileSuffix.SWAP);
        long end = base;
        try (DiskFile file = folder.disk().open(swap, Disk.Mode.READ)) {
            var extent = new BatchScanner.Extent(swap, file.size(), base, Long.MAX_VALUE);
            var batches = new BatchScanner(file, extent, BatchScanner.SCAN_WINDOW);
            while (batches.next()) {
                end = batches.load().endOffset();
            }
        } catch (CorruptLogException e) {
            // Only the segments that the valid part covers are deleted. Loading or scrubbing reports the corruption.
            LOG.error("{}", e.getMessage());
        }
        NavigableSet<Long> covered =
                folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE).subSet(base, false, end, false);
        SegmentFiles.makeWayForSwap(folder, base, List.copyOf(covered));
        Path gaps = folder.file(FileKind.GAP_INDEX, base, FileSuffix.SWAP);
        if (folder.disk().exists(gaps)) {
            folder.disk().rename(gaps, folder.file(FileKind.GAP_INDEX, base));
        }
        folder.disk().rename(swap, folder.file(FileKind.LOG, base));
        folder.sync();
    }

    private static boolean isUnfinished(String name) {
        return Arrays.stream(FileSuffix.values())
                .anyMatch(suffix -> suffix != FileSuffix.LIVE && name.endsWith(suffix.suffix()));
    }

    private static boolean isOrphanedIndex(String name, NavigableSet<Long> bases) {
        return SegmentFiles.INDEXES.stream()
                .map(kind -> kind.offsetOf(name, FileSuffix.LIVE))
                .flatMapToLong(OptionalLong::stream)
                .anyMatch(base -> !bases.contains(base));
    }
}
