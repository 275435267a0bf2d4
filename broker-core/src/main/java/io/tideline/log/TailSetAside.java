package io.tideline.log;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.segment.LogSegment;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Keeps what a truncation takes from a log, in a {@link SetAsideFolder}. Each step is durable before the log lets go of
 * those bytes, and leaves a prefix of the log.
 */
final class TailSetAside {
    private static final Logger LOG = LoggerFactory.getLogger(TailSetAside.class);
    private static final int COPY_BYTES = 256 << 10;

    private final LogState log;
    private final Disk disk;
    private final LogFolder target;

    private TailSetAside(LogState log, LogFolder target) {
        this.log = log;
        this.disk = target.disk();
        this.target = target;
    }

    static TailSetAside create(LogState log, SetAsideFolder.Reason reason, long fromOffset) throws IOException {
        Disk disk = log.folder.disk();
        var target = new LogFolder(disk, log.directory.unusedNameFor(log.name, reason.suffix()));
        target.create(log.topicId);
        disk.syncDirectory(target.parent());
        LOG.warn(
                "Moving the records of {} from offset {} on to {}. Delete it if nobody needs them",
                log.name,
                fromOffset,
                target.path());
        return new TailSetAside(log, target);
    }

    /** Takes every segment from this base on out of the log, newest first. */
    void moveSegmentsFrom(long baseOffset) throws IOException {
        log.segments.between(baseOffset, Long.MAX_VALUE).forEach(log.segments::remove);
        log.aborts.forgetFrom(baseOffset);
        for (long base : log.folder
                .offsetsOf(FileKind.LOG, FileSuffix.LIVE)
                .tailSet(baseOffset, true)
                .descendingSet()) {
            // Nothing flushes a file once it has left the log.
            disk.sync(log.folder.file(FileKind.LOG, base));
            disk.rename(log.folder.file(FileKind.LOG, base), target.file(FileKind.LOG, base));
            target.sync();
            SegmentFiles.deleteIndexes(log.folder, base);
            log.folder.sync();
        }
    }

    /** Copies the batches that the file of a segment still holds beyond its end, after a rewind from {@code formerSize}. */
    void copyRestOf(LogSegment segment, int formerSize) throws IOException {
        int start = segment.sizeInBytes();
        if (formerSize <= start) {
            return;
        }
        try (DiskFile from = disk.open(segment.path(), Disk.Mode.READ);
                DiskFile to = disk.open(target.file(FileKind.LOG, segment.endOffset()), Disk.Mode.CREATE)) {
            ByteBuffer buffer = ByteBuffer.allocate(Math.min(COPY_BYTES, formerSize - start));
            for (long position = start; position < formerSize; position += buffer.capacity()) {
                buffer.clear().limit((int) Math.min(buffer.capacity(), formerSize - position));
                from.read(buffer, position);
                to.write(buffer.flip(), position - start);
            }
            to.sync();
        }
        target.sync();
    }
}
