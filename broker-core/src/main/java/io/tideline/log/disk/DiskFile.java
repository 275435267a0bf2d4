package io.tideline.log.disk;

import java.io.Closeable;
import java.io.EOFException;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.util.Optional;

/** An open file. Thread-safe, but interrupting a thread that is inside a call closes the file for all of them. */
public interface DiskFile extends Closeable {
    /** A read-only view of a file's first bytes. It outlives the handle; touching it after closing it is fatal. */
    interface Mapping extends AutoCloseable {
        ByteBuffer bytes();

        @Override
        void close();
    }

    long size() throws IOException;

    /** @throws EOFException if the file ends before {@code target} is full */
    void read(ByteBuffer target, long position) throws IOException;

    /** Writes all of {@code source}. If it throws, any part may have been written. */
    void write(ByteBuffer source, long position) throws IOException;

    /** Sends as many of these bytes as {@code target} takes now, and returns how many. */
    long transferTo(long position, long count, WritableByteChannel target) throws IOException;

    /** The operating system's file, if there is one behind this. It stays this object's to close. */
    default Optional<FileChannel> channel() {
        return Optional.empty();
    }

    void truncate(long size) throws IOException;

    /** @throws SyncFailedException after which the unsynced bytes may be gone, whatever a second attempt reports */
    void sync() throws IOException;

    Mapping map(int bytes) throws IOException;
}
