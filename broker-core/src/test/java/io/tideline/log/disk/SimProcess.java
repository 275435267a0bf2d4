package io.tideline.log.disk;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;

/** A disk as one process sees it, until that process dies. */
record SimProcess(Disk disk, BooleanSupplier isAlive) implements Disk {
    @Override
    public DiskFile open(Path file, Mode mode) throws IOException {
        return alive().open(file, mode);
    }

    @Override
    public boolean exists(Path path) throws IOException {
        return alive().exists(path);
    }

    @Override
    public boolean isDirectory(Path path) throws IOException {
        return alive().isDirectory(path);
    }

    @Override
    public List<String> list(Path directory) throws IOException {
        return alive().list(directory);
    }

    @Override
    public void createDirectories(Path directory) throws IOException {
        alive().createDirectories(directory);
    }

    @Override
    public void rename(Path from, Path to) throws IOException {
        alive().rename(from, to);
    }

    @Override
    public void delete(Path path) throws IOException {
        alive().delete(path);
    }

    @Override
    public void syncDirectory(Path directory) throws IOException {
        alive().syncDirectory(directory);
    }

    @Override
    public Optional<Closeable> tryLock(Path file) throws IOException {
        return alive().tryLock(file);
    }

    @Override
    public Space space(Path directory) throws IOException {
        return alive().space(directory);
    }

    private Disk alive() throws IOException {
        if (!isAlive.getAsBoolean()) {
            throw new IOException("This process has been killed");
        }
        return disk;
    }
}
