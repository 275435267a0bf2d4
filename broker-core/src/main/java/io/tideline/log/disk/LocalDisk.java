package io.tideline.log.disk;

import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.TRUNCATE_EXISTING;
import static java.nio.file.StandardOpenOption.WRITE;
import static java.util.Objects.requireNonNull;

import io.tideline.thread.LoopThreads;
import java.io.Closeable;
import java.io.File;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.BasicFileAttributes;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;

/** This machine's file system. */
public final class LocalDisk implements Disk {
    /** POSIX drops a process's lock when it closes any handle of the file, so a second attempt must not open one. */
    private static final Set<Path> LOCKED_BY_THIS_PROCESS = ConcurrentHashMap.newKeySet();

    private static final FileDescriptors DESCRIPTORS = new FileDescriptors();

    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        LoopThreads.checkMayBlock("open a file");
        return new LocalFile(file, DESCRIPTORS.open(file, () -> switch (mode) {
            case READ -> FileChannel.open(file, READ);
            case WRITE -> FileChannel.open(file, READ, WRITE);
            case CREATE -> FileChannel.open(file, READ, WRITE, CREATE, TRUNCATE_EXISTING);
            case CREATE_PRIVATE ->
                FileChannel.open(
                        file,
                        Set.of(READ, WRITE, CREATE, TRUNCATE_EXISTING),
                        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
        }));
    }

    @Override
    public boolean exists(Path path) throws IOException {
        LoopThreads.checkMayBlock("look for a file");
        // Files.exists also answers false when the disk fails to answer.
        try {
            Files.readAttributes(path, BasicFileAttributes.class);
            return true;
        } catch (NoSuchFileException absent) {
            return false;
        }
    }

    @Override
    public boolean isDirectory(Path path) {
        LoopThreads.checkMayBlock("look for a directory");
        return Files.isDirectory(path);
    }

    @Override
    public List<String> list(Path directory) throws IOException {
        LoopThreads.checkMayBlock("list a directory");
        return DESCRIPTORS.open(directory, () -> {
            try (Stream<Path> entries = Files.list(directory)) {
                return entries.map(entry -> entry.getFileName().toString())
                        .sorted()
                        .toList();
            }
        });
    }

    @Override
    public void createDirectories(Path directory) throws IOException {
        LoopThreads.checkMayBlock("create a directory");
        Files.createDirectories(directory);
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        LoopThreads.checkMayBlock("rename a file");
        Files.move(from, to, StandardCopyOption.ATOMIC_MOVE);
    }

    @Override
    public void delete(Path path) throws IOException {
        LoopThreads.checkMayBlock("delete a file");
        Files.deleteIfExists(path);
    }

    @Override
    public void syncDirectory(Path directory) throws IOException {
        LoopThreads.checkMayBlock("sync a directory");
        try (var open =
                new LocalFile(directory, DESCRIPTORS.open(directory, () -> FileChannel.open(directory, READ)))) {
            open.force(true);
        }
    }

    @Override
    public Optional<Closeable> tryLock(Path file) throws IOException {
        LoopThreads.checkMayBlock("lock a file");
        Path key =
                requireNonNull(file.toAbsolutePath().getParent()).toRealPath().resolve(file.getFileName());
        if (!LOCKED_BY_THIS_PROCESS.add(key)) {
            return Optional.empty();
        }
        Optional<Closeable> lock = Optional.empty();
        try {
            lock = lock(key);
            return lock;
        } finally {
            if (lock.isEmpty()) {
                LOCKED_BY_THIS_PROCESS.remove(key);
            }
        }
    }

    @Override
    public Space space(Path directory) throws IOException {
        LoopThreads.checkMayBlock("ask how full a disk is");
        File file = directory.toFile();
        long total = file.getTotalSpace();
        if (total == 0 && !exists(directory)) {
            throw new NoSuchFileException(directory.toString());
        }
        return new Space(file.getUsableSpace(), total);
    }

    @Override
    public void withReservedDescriptors(Work work) throws IOException {
        DESCRIPTORS.withReserve(work);
    }

    private static Optional<Closeable> lock(Path file) throws IOException {
        FileChannel channel = DESCRIPTORS.open(file, () -> FileChannel.open(file, WRITE, CREATE));
        boolean locked = false;
        try {
            locked = channel.tryLock() != null;
        } finally {
            if (!locked) {
                channel.close();
            }
        }
        Closeable release = () -> {
            try {
                channel.close();
            } finally {
                LOCKED_BY_THIS_PROCESS.remove(file);
            }
        };
        return locked ? Optional.of(release) : Optional.empty();
    }
}
