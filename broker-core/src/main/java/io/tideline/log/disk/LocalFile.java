package io.tideline.log.disk;

import io.tideline.thread.LoopThreads;
import java.io.EOFException;
import java.io.IOException;
import java.io.SyncFailedException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.Optional;

/** A {@link DiskFile} on this machine's file system. */
final class LocalFile implements DiskFile {
    private final Path path;
    private final FileChannel channel;

    LocalFile(Path path, FileChannel channel) {
        this.path = path;
        this.channel = channel;
    }

    @Override
    public long size() throws IOException {
        return channel.size();
    }

    @Override
    public void read(ByteBuffer target, long position) throws IOException {
        for (long at = position; target.hasRemaining(); ) {
            int read = channel.read(target, at);
            if (read < 0) {
                throw new EOFException(path + " ends before byte " + at);
            }
            at += read;
        }
    }

    @Override
    public void write(ByteBuffer source, long position) throws IOException {
        for (long at = position; source.hasRemaining(); ) {
            at += channel.write(source, at);
        }
    }

    @Override
    public long transferTo(long position, long count, WritableByteChannel target) throws IOException {
        return channel.transferTo(position, count, target);
    }

    @Override
    public Optional<FileChannel> channel() {
        return Optional.of(channel);
    }

    @Override
    public void truncate(long size) throws IOException {
        LoopThreads.checkMayBlock("cut a file");
        channel.truncate(size);
    }

    @Override
    public void sync() throws IOException {
        LoopThreads.checkMayBlock("sync a file");
        force(false);
    }

    void force(boolean allMetadata) throws SyncFailedException {
        try {
            channel.force(allMetadata);
        } catch (IOException e) {
            var failed = new SyncFailedException("fsync of " + path + " failed: " + e);
            failed.initCause(e);
            throw failed;
        }
    }

    @Override
    public Mapping map(int bytes) throws IOException {
        LoopThreads.checkMayBlock("map a file");
        // A writable channel would grow the file if it were asked to map more than the file has.
        if (bytes > channel.size()) {
            throw new EOFException(path + " is shorter than " + bytes + " bytes");
        }
        return new LocalMapping(channel.map(FileChannel.MapMode.READ_ONLY, 0, bytes));
    }

    @Override
    public void close() throws IOException {
        channel.close();
    }
}
