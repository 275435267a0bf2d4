package io.tideline.log.segment;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/**
 * An array of fixed-size entries: the older ones in a file that is mapped on demand, the newest few on the heap. The file
 * grows by plain writes, so it is never preallocated, holds no handle, and a full disk is an exception and not a SIGBUS.
 * Not thread-safe.
 */
final class IndexFile {
    interface EntryTest {
        boolean holdsFor(int entry) throws IOException;
    }

    private static final int SPILL_BYTES = 4 << 10;
    private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

    private final Disk disk;
    private final int entryBytes;
    private Path path;
    private int entriesInFile;
    /** The file may be missing, or go on past its entries. */
    private boolean needsTruncate;

    private ByteBuffer newest = EMPTY;
    private DiskFile.@Nullable Mapping mapping;

    private IndexFile(Disk disk, Path path, int entryBytes) {
        this.disk = disk;
        this.path = path;
        this.entryBytes = entryBytes;
    }

    /** An index with no entries, and no file until {@link #createFile}. */
    static IndexFile empty(Disk disk, Path path, int entryBytes) {
        return new IndexFile(disk, path, entryBytes);
    }

    /** The buffer itself, or a larger copy of what has been put into it. */
    static ByteBuffer withRoom(ByteBuffer buffer, int bytes) {
        return buffer.remaining() >= bytes
                ? buffer
                : ByteBuffer.allocate(Math.max(buffer.position() + bytes, 2 * buffer.capacity()))
                        .put(buffer.slice(0, buffer.position()));
    }

    static IndexFile open(Disk disk, Path path, int entryBytes) throws IOException {
        var index = new IndexFile(disk, path, entryBytes);
        index.needsTruncate = true;
        if (disk.exists(path)) {
            try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
                long size = file.size();
                index.entriesInFile = (int) (Math.min(size, Integer.MAX_VALUE) / entryBytes);
                index.needsTruncate = size != (long) index.entriesInFile * entryBytes;
            }
        }
        return index;
    }

    void createFile() throws IOException {
        disk.open(path, Disk.Mode.CREATE).close();
    }

    Path path() {
        return path;
    }

    boolean needsTruncate() {
        return needsTruncate;
    }

    int count() {
        return entriesInFile + newest.position() / entryBytes;
    }

    /** False if someone has deleted or cut the file. Lookups then do without it until it is rebuilt. */
    boolean isReadable() throws IOException {
        try {
            bufferOf(0);
            return true;
        } catch (NoSuchFileException | EOFException gone) {
            return false;
        }
    }

    int intAt(int entry, int field) throws IOException {
        return bufferOf(entry).getInt(startOf(entry) + field);
    }

    long longAt(int entry, int field) throws IOException {
        return bufferOf(entry).getLong(startOf(entry) + field);
    }

    /** A binary search that counts the leading entries that pass the test. */
    int countWhile(EntryTest test) throws IOException {
        int low = 0;
        int high = count();
        while (low < high) {
            int middle = (low + high) >>> 1;
            if (test.holdsFor(middle)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        return low;
    }

    void append(ByteBuffer entries) {
        if (entries.hasRemaining()) {
            newest = withRoom(newest, entries.remaining()).put(entries);
        }
    }

    /** Drops all later entries. The file is truncated at the next {@link #write}. */
    void keepFirst(int count) {
        if (count < entriesInFile) {
            entriesInFile = count;
            newest = EMPTY;
            needsTruncate = true;
        } else if (count < count()) {
            newest.position((count - entriesInFile) * entryBytes);
        }
    }

    void spillIfLarge() throws IOException {
        if (newest.position() >= SPILL_BYTES) {
            write();
        }
    }

    void spill() throws IOException {
        if (newest.position() > 0) {
            write();
        }
    }

    /** Makes the file hold exactly the entries. May be repeated after a failure. */
    void write() throws IOException {
        if (!needsTruncate && newest.position() == 0) {
            return;
        }
        unmap();
        long size = (long) entriesInFile * entryBytes;
        try (DiskFile file = disk.open(path, size == 0 ? Disk.Mode.CREATE : Disk.Mode.WRITE)) {
            if (needsTruncate) {
                file.truncate(size);
            }
            file.write(newest.slice(0, newest.position()), size);
        }
        entriesInFile = count();
        newest = EMPTY;
        needsTruncate = false;
    }

    void rename(Path to) throws IOException {
        disk.rename(path, to);
        path = to;
    }

    void unmap() {
        if (mapping != null) {
            mapping.close();
            mapping = null;
        }
    }

    private int startOf(int entry) {
        return (entry < entriesInFile ? entry : entry - entriesInFile) * entryBytes;
    }

    private ByteBuffer bufferOf(int entry) throws IOException {
        if (entry >= entriesInFile) {
            return newest;
        }
        if (mapping == null) {
            try (DiskFile file = disk.open(path, Disk.Mode.READ)) {
                mapping = file.map(entriesInFile * entryBytes);
            }
        }
        return mapping.bytes();
    }
}
