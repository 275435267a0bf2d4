package io.tideline.log.segment;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A file that is opened when someone pins it, and never closed while anyone does. Thread-safe. */
final class SharedFile {
    private static final Logger LOG = LoggerFactory.getLogger(SharedFile.class);

    private final Disk disk;
    private Path path;
    private @Nullable DiskFile handle;
    private int pins;
    private boolean usedLately;
    private boolean retired;

    SharedFile(Disk disk, Path path) {
        this.disk = disk;
        this.path = path;
    }

    synchronized Path path() {
        return path;
    }

    synchronized DiskFile pin() throws IOException {
        if (retired) {
            throw new NoSuchFileException(path.toString(), null, "the segment has left the log");
        }
        if (handle == null) {
            handle = disk.open(path, Disk.Mode.WRITE);
        }
        pins++;
        usedLately = true;
        return handle;
    }

    synchronized void unpin() {
        pins--;
        if (retired) {
            closeUnlessPinned();
        }
    }

    /** Whether it has been pinned since the last call. */
    synchronized boolean takeUsedLately() {
        boolean used = usedLately;
        usedLately = false;
        return used;
    }

    synchronized void rename(Path to) throws IOException {
        disk.rename(path, to);
        path = to;
    }

    /** It will never be opened again, for its name may soon be another file's. */
    synchronized void retire() {
        retired = true;
        closeUnlessPinned();
    }

    synchronized boolean isRetired() {
        return retired;
    }

    synchronized void closeUnlessPinned() {
        if (pins == 0 && handle != null) {
            try {
                handle.close();
            } catch (IOException e) {
                LOG.warn("Could not close {}: {}", path, e.toString());
            }
            handle = null;
        }
    }
}
