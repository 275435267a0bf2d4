package io.tideline.log.segment;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A file that is opened when someone pins it, and never closed while anyone does. Thread-safe. Event loops take the
 * monitor, so it is never held across a call to the disk.
 */
final class SharedFile {
    private static final Logger LOG = LoggerFactory.getLogger(SharedFile.class);

    private final Disk disk;

    /** Held while the file is opened or renamed, and so taken before the monitor. */
    private final Object pathLock = new Object();

    private volatile Path path;
    private @Nullable DiskFile handle;
    private int pins;
    private boolean usedLately;
    private boolean retired;

    SharedFile(Disk disk, Path path) {
        this.disk = disk;
        this.path = path;
    }

    Path path() {
        return path;
    }

    /** Blocks if the file is not open. */
    DiskFile pin() throws IOException {
        DiskFile open = pinIfOpen();
        if (open != null) {
            return open;
        }
        synchronized (pathLock) {
            if (isRetired()) {
                throw new NoSuchFileException(path.toString(), null, "the segment has left the log");
            }
            open = pinIfOpen();
            return open != null ? open : pinned(disk.open(path, Disk.Mode.WRITE));
        }
    }

    synchronized @Nullable DiskFile pinIfOpen() {
        return retired || handle == null ? null : pinned(handle);
    }

    void unpin() {
        synchronized (this) {
            pins--;
            if (!retired) {
                return;
            }
        }
        closeUnlessPinned();
    }

    /** Whether it has been pinned since the last call. */
    synchronized boolean takeUsedLately() {
        boolean used = usedLately;
        usedLately = false;
        return used;
    }

    void rename(Path to) throws IOException {
        synchronized (pathLock) {
            disk.rename(path, to);
            path = to;
        }
    }

    /** Makes sure that the file is never opened again, because its name may soon be another file's. */
    void retire() {
        synchronized (pathLock) {
            synchronized (this) {
                retired = true;
            }
        }
        closeUnlessPinned();
    }

    synchronized boolean isRetired() {
        return retired;
    }

    void closeUnlessPinned() {
        DiskFile unused;
        synchronized (this) {
            unused = handle;
            if (pins > 0 || unused == null) {
                return;
            }
            handle = null;
        }
        try {
            unused.close();
        } catch (IOException e) {
            LOG.warn("Could not close {}: {}", path, e.toString());
        }
    }

    private synchronized DiskFile pinned(DiskFile open) {
        handle = open;
        pins++;
        usedLately = true;
        return open;
    }
}
