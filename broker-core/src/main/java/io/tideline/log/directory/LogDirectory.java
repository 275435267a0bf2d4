package io.tideline.log.directory;

import io.tideline.log.config.BrokerClock;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.disk.TooManyOpenFiles;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.LogFolder;
import io.tideline.log.segment.LogOffsets;
import io.tideline.model.PartitionName;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One entry of {@code log.dirs}. When it fails, all the logs in it go offline together. */
public final class LogDirectory {
    public static final Comparator<PartitionName> NAME_ORDER =
            Comparator.comparing(PartitionName::topic).thenComparingInt(PartitionName::partition);
    public static final String STRAY = SetAsideFolder.Reason.STRAY.suffix();
    private static final String PROBE_FILE = ".probe";
    public static final String DELETED = "-delete";

    private static final Logger LOG = LoggerFactory.getLogger(LogDirectory.class);
    /** This limit leaves room in a 255-byte file name for a partition number, a unique part and a suffix. */
    private static final int MAX_TOPIC_CHARS = 200;

    private final Disk disk;
    private final Path path;
    private final BrokerClock clock;
    private final FreeSpace space;
    /** The offsets of each log here, which the checkpoints record. */
    private final Map<PartitionName, LogOffsets> logs = new ConcurrentSkipListMap<>(NAME_ORDER);

    private final LogCheckpoints checkpoints;

    /** The new names of the folders whose renaming is not yet durable. */
    private final Map<PartitionName, Path> unsyncedMoves = new ConcurrentHashMap<>();

    /** The memory that the write backlogs of its logs hold. */
    private final AtomicLong backlogBytes = new AtomicLong();

    private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();

    private volatile StorageListener listener = new StorageListener() {};
    private volatile @Nullable DirectoryIdentity identity;
    private @Nullable Closeable lock;

    public LogDirectory(Disk disk, Path path, BrokerClock clock) {
        this.disk = disk;
        this.path = path;
        this.clock = clock;
        this.space = new FreeSpace(disk, path, () -> logs.keySet().forEach(this::reportRoomChanged));
        this.checkpoints = new LogCheckpoints(disk, path, logs);
    }

    public static boolean isBeingDeleted(String folderName) {
        return folderName.matches(".+\\.[0-9a-f]{32}" + DELETED);
    }

    /** Takes the lock of a directory that {@link DirectoryOwnership} has accepted, and gives a new one its identity. */
    public void claim(int brokerId) throws IOException {
        create(path);
        lock = disk.tryLock(path.resolve(".lock")).orElseThrow(() -> new WrongDirectoryException("""
                The log directory %s is locked by another broker. Stop that one, or give each broker its own \
                log.dirs.""".formatted(path)));
        // Ownership is checked again, since another broker may have taken the directory before this one had the lock.
        Optional<DirectoryIdentity> found = DirectoryOwnership.check(disk, path, brokerId);
        if (found.isEmpty()) {
            writeIdentity(DirectoryIdentity.fresh(brokerId));
        } else {
            identity = found.get();
        }
    }

    public void unlock() throws IOException {
        if (lock != null) {
            lock.close();
            lock = null;
        }
    }

    public Disk disk() {
        return disk;
    }

    public Path path() {
        return path;
    }

    public FreeSpace space() {
        return space;
    }

    public boolean hasRoom() {
        return space.hasRoom();
    }

    public void checkSpace() throws IOException {
        space.check();
    }

    public LogCheckpoints checkpoints() {
        return checkpoints;
    }

    public AtomicLong backlogBytes() {
        return backlogBytes;
    }

    /** From now on the checkpoints record this log, and the listener is told of its failures. */
    public void add(PartitionName name, LogOffsets offsets) {
        logs.put(name, offsets);
    }

    public void remove(PartitionName name) {
        logs.remove(name);
    }

    public boolean isMissing(PartitionName name) {
        return checkpoints.missing().contains(name);
    }

    public void forgetMissing(Predicate<PartitionName> unwanted) {
        checkpoints.forgetMissing(unwanted);
    }

    public Optional<DirectoryIdentity> identity() {
        return Optional.ofNullable(identity);
    }

    public void writeIdentity(DirectoryIdentity newIdentity) throws IOException {
        newIdentity.write(disk, path);
        identity = newIdentity;
    }

    public LogFolder folderOf(PartitionName name) {
        return new LogFolder(disk, path.resolve(name.toString()));
    }

    public Path unusedNameFor(PartitionName name, String suffix) throws IOException {

        String time = HexFormat.of().toHexDigits(clock.millis());
        for (long attempt = 0; ; attempt++) {
            Path candidate =
                    path.resolve(folderPrefixOf(name) + time + HexFormat.of().toHexDigits(attempt) + suffix);
            if (!disk.exists(candidate)) {
                return candidate;
            }
        }
    }

    public static String folderPrefixOf(PartitionName name) {
        return name.topic().substring(0, Math.min(name.topic().length(), MAX_TOPIC_CHARS)) + "-" + name.partition()
                + ".";
    }

    public void checkpoint() throws IOException {
        guard(checkpoints::write);
    }

    /** Runs work that may be repeated. A fault other than a full disk fails the directory. */
    public void guard(Disk.Work work) throws IOException {
        checkOnline();
        try {
            work.run();
        } catch (IOException e) {
            failUnlessFull(e);
            throw e;
        }
    }

    /**
     * Blocks for a one-byte write and fsync, to detect a stalled disk. The file is kept, because overwriting it need
     * not wait for the file system's journal. An error also shows that the disk responds, so it is left for real I/O to
     * report.
     */
    public void probe(Runnable onWritten) {
        if (!isOnline()) {
            return;
        }
        Path file = path.resolve(PROBE_FILE);
        try (DiskFile open = disk.open(file, disk.exists(file) ? Disk.Mode.WRITE : Disk.Mode.CREATE)) {
            open.write(ByteBuffer.allocate(1), 0);
            onWritten.run();
            open.sync();
        } catch (IOException e) {
            LOG.debug("The probe of {} failed: {}", path, e.toString());
        }
    }

    public boolean isOnline() {
        return failure.get() == null;
    }

    public void checkOnline() throws IOException {
        IOException cause = failure.get();
        if (cause != null) {
            throw new IOException(
                    "The log directory %s is offline after %s. Repair it and restart the broker."
                            .formatted(path, cause),
                    cause);
        }
    }

    public void failUnlessFull(IOException cause) {
        if (isOnline() && !TooManyOpenFiles.caused(cause) && !space.isCauseOf(cause)) {
            fail(cause);
        }
    }

    public void fail(IOException cause) {
        if (failure.compareAndSet(null, cause)) {
            LOG.error(
                    "The log directory {} has failed, and its {} partitions are offline on this broker",
                    path,
                    logs.size(),
                    cause);
            logs.keySet().forEach(name -> listener.onOffline(name, cause));
        }
    }

    public void reportRoomChanged(PartitionName name) {
        listener.onRoomChanged(name);
    }

    public void reportCorruption(PartitionName name, Corruption found) {
        listener.onDamage(name, found);
    }

    public void listen(StorageListener newListener) {
        listener = newListener;
    }

    /** Durably renames a partition's folder. May be repeated after a failure. */
    public Path moveFolder(PartitionName name, String suffix) throws IOException {
        return moveFolders(List.of(name), suffix).get(0);
    }

    /** As {@link #moveFolder}, with one fsync for all. */
    public List<Path> moveFolders(List<PartitionName> names, String suffix) throws IOException {
        List<Path> targets = new ArrayList<>();
        for (PartitionName name : names) {
            Path target = unsyncedMoves.get(name);
            if (target == null || disk.exists(folderOf(name).path())) {
                target = unusedNameFor(name, suffix);
                disk.rename(folderOf(name).path(), target);
                unsyncedMoves.put(name, target);
            }
            targets.add(target);
        }
        disk.withReservedDescriptors(() -> disk.syncDirectory(path));
        names.forEach(unsyncedMoves::remove);
        return targets;
    }

    private void create(Path directory) throws IOException {
        Path parent = directory.getParent();
        if (parent != null && !disk.isDirectory(directory)) {
            create(parent);
            disk.createDirectories(directory);
            disk.syncDirectory(parent);
        }
    }
}
