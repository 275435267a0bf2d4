package io.tideline.testkit.injvm;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.disk.LocalDisk;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.channels.WritableByteChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * This machine's file system without its fsyncs, which can take tens of milliseconds each. They guard only against a
 * loss of power, and no test in this JVM outlives that.
 */
final class UnsyncedDisk implements Disk {
    private final Disk real = new LocalDisk();

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        return new UnsyncedFile(real.open(file, mode));
    }

    @Override
    public void syncDirectory(Path directory) {}

    @Override
    public boolean exists(Path path) throws IOException {
        return real.exists(path);
    }

    @Override
    public boolean isDirectory(Path path) throws IOException {
        return real.isDirectory(path);
    }

    @Override
    public List<String> list(Path directory) throws IOException {
        return real.list(directory);
    }

    @Override
    public void createDirectories(Path directory) throws IOException {
        real.createDirectories(directory);
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        real.rename(from, to);
    }

    @Override
    public void delete(Path path) throws IOException {
        real.delete(path);
    }

    @Override
    public Optional<Closeable> tryLock(Path file) throws IOException {
        return real.tryLock(file);
    }

    @Override
    public Space space(Path directory) throws IOException {
        return real.space(directory);
    }

    @Override
    public void withReservedDescriptors(Work work) throws IOException {
        real.withReservedDescriptors(work);
    }

    private record UnsyncedFile(DiskFile real) implements DiskFile {
        @Override
        public void sync() {}

        @Override
        public long size() throws IOException {
            return real.size();
        }

        @Override
        public void read(ByteBuffer target, long position) throws IOException {
            real.read(target, position);
        }

        @Override
        public void write(ByteBuffer source, long position) throws IOException {
            real.write(source, position);
        }

        @Override
        public long transferTo(long position, long count, WritableByteChannel target) throws IOException {
            return real.transferTo(position, count, target);
        }

        @Override
        public Optional<FileChannel> channel() {
            return real.channel();
        }

        @Override
        public void truncate(long size) throws IOException {
            real.truncate(size);
        }

        @Override
        public Mapping map(int bytes) throws IOException {
            return real.map(bytes);
        }

        @Override
        public void close() throws IOException {
            real.close();
        }
    }
}
