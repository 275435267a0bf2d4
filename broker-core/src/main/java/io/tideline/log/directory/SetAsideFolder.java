package io.tideline.log.directory;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * A folder beside the logs with records that the broker took out of service. Only an operator deletes it.
 *
 * @param bytes the size of its batches
 */
public record SetAsideFolder(Path path, Reason reason, long bytes) {
    /** An operator has seen the folder that holds this file. */
    private static final String CLEARED = "cleared";

    public enum Reason {
        /** A whole log that the cluster does not assign to this broker, or that is out of date. */
        STRAY("-stray"),
        /** A damaged segment and all later ones. */
        DAMAGED("-damaged"),
        /** Records that an unclean election's leader lacks, and that may have been committed. */
        TRUNCATED("-truncated"),
        /** As {@link #TRUNCATED}, when some of the records are known to have been committed. */
        LOST("-lost");

        private final String suffix;

        Reason(String suffix) {
            this.suffix = suffix;
        }

        public String suffix() {
            return suffix;
        }
    }

    /** The folders of a log directory that hold any batches, and that no operator has cleared. */
    public static List<SetAsideFolder> unclearedIn(Disk disk, Path directory) throws IOException {
        List<SetAsideFolder> found = new ArrayList<>();
        for (String entry : disk.list(directory)) {
            for (Reason reason : Reason.values()) {
                if (entry.endsWith(reason.suffix)) {
                    inspect(disk, directory.resolve(entry), reason).ifPresent(found::add);
                }
            }
        }
        return found;
    }

    public void clear(Disk disk) throws IOException {
        disk.replace(path.resolve(CLEARED), "version: 0\n");
    }

    private static Optional<SetAsideFolder> inspect(Disk disk, Path path, Reason reason) throws IOException {
        try {
            if (!disk.isDirectory(path) || disk.exists(path.resolve(CLEARED))) {
                return Optional.empty();
            }
            var folder = new LogFolder(disk, path);
            long bytes = 0;
            for (long base : folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE)) {
                try (DiskFile segment = disk.open(folder.file(FileKind.LOG, base), Disk.Mode.READ)) {
                    bytes += segment.size();
                }
            }
            return bytes == 0 ? Optional.empty() : Optional.of(new SetAsideFolder(path, reason, bytes));
        } catch (NoSuchFileException beingDeleted) {
            // An operator may delete the folder at any moment.
            return Optional.empty();
        }
    }
}
