package io.tideline.log.disk;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import java.io.Closeable;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * A POSIX file system. Thread-safe. A file stays readable through an open handle after it is renamed or deleted. Nothing
 * survives a power loss for certain until it is synced: bytes through their file, names through their directory.
 */
public interface Disk {
    /** The suffix of a file that {@link #replace} has not finished. */
    String TEMPORARY_SUFFIX = ".tmp";

    enum Mode {
        READ,
        /** Reads and writes a file that exists. */
        WRITE,
        /** Reads and writes a file that starts empty, whether or not it existed. */
        CREATE,
        /** As {@link #CREATE}, and only the broker's user can read a new file. */
        CREATE_PRIVATE
    }

    interface Work {
        void run() throws IOException;
    }

    record Space(long usableBytes, long totalBytes) {}

    /** @throws OutOfDescriptorsException as may all else that opens a file or a directory */
    DiskFile open(Path file, Mode mode) throws IOException;

    boolean exists(Path path) throws IOException;

    boolean isDirectory(Path path) throws IOException;

    /** The names in a directory, sorted. */
    List<String> list(Path directory) throws IOException;

    void createDirectories(Path directory) throws IOException;

    /** Atomic. Replaces a file at {@code to}. */
    void rename(Path from, Path to) throws IOException;

    /** Deletes a file or an empty directory, if it exists. */
    void delete(Path path) throws IOException;

    /** @throws SyncFailedException after which nothing is known about what reached the disk */
    void syncDirectory(Path directory) throws IOException;

    /** Empty if someone else holds the lock. It ends with the process. */
    Optional<Closeable> tryLock(Path file) throws IOException;

    Space space(Path directory) throws IOException;

    /**
     * Runs work that must not stop halfway. If the process is out of file descriptors, the work gets spare ones, and
     * then waits for others to be closed, so the calling thread must be one that may block.
     */
    default void withReservedDescriptors(Work work) throws IOException {
        work.run();
    }

    default ByteBuffer readAll(Path file) throws IOException {
        try (DiskFile in = open(file, Mode.READ)) {
            ByteBuffer bytes = ByteBuffer.allocate(Math.toIntExact(in.size()));
            in.read(bytes, 0);
            return bytes.flip();
        }
    }

    default String readText(Path file) throws IOException {
        return UTF_8.decode(readAll(file)).toString();
    }

    default void replace(Path file, String text) throws IOException {
        replace(file, UTF_8.encode(text));
    }

    /** Atomically and durably replaces a file's contents. A crash leaves the old contents or the new. */
    default void replace(Path file, ByteBuffer contents) throws IOException {
        replace(file, contents, Mode.CREATE);
    }

    /** As {@link #replace}, for a file that holds secrets. */
    default void replacePrivately(Path file, String text) throws IOException {
        replace(file, UTF_8.encode(text), Mode.CREATE_PRIVATE);
    }

    private void replace(Path file, ByteBuffer contents, Mode mode) throws IOException {
        Path temporary = file.resolveSibling(file.getFileName() + TEMPORARY_SUFFIX);
        try (DiskFile out = open(temporary, mode)) {
            out.write(contents.duplicate(), 0);
            out.sync();
        }
        rename(temporary, file);
        syncDirectory(requireNonNull(file.toAbsolutePath().getParent()));
    }

    default void sync(Path file) throws IOException {
        try (DiskFile open = open(file, Mode.WRITE)) {
            open.sync();
        }
    }

    default void deleteTree(Path path) throws IOException {
        if (isDirectory(path)) {
            for (String name : list(path)) {
                deleteTree(path.resolve(name));
            }
        }
        delete(path);
    }
}
