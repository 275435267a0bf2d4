package io.tideline.log;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.segment.LogSegment;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.ConcurrentSkipListSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One of {@code log.dirs} and the logs in it, which fail together. */
final class LogDirectory {
    static final Comparator<PartitionName> NAME_ORDER =
            Comparator.comparing(PartitionName::topic).thenComparingInt(PartitionName::partition);
    static final String STRAY = SetAsideFolder.Reason.STRAY.suffix();
    private static final String PROBE_FILE = ".probe";
    private static final String DELETED = "-delete";

    private static final Logger LOG = LoggerFactory.getLogger(LogDirectory.class);
    /** Leaves room in a 255-byte name for a partition, a unique part and a suffix. */
    private static final int MAX_TOPIC_CHARS = 200;

    final Disk disk;
    final Path path;
    final LogContext context;
    final FreeSpace space;
    final Map<PartitionName, Log> logs = new ConcurrentSkipListMap<>(NAME_ORDER);
    final LogCheckpoints checkpoints;

    /** The memory that the {@link WriteBacklog}s of its logs hold. */
    final AtomicLong backlogBytes = new AtomicLong();

    private final AtomicReference<@Nullable IOException> failure = new AtomicReference<>();
    /** Partitions whose folder a failed {@link #create} may have left, with no record in it. */
    private final Set<PartitionName> unfinished = ConcurrentHashMap.newKeySet();

    private final Set<Path> toPurge = new ConcurrentSkipListSet<>();

    private volatile StorageListener listener = new StorageListener() {};
    private volatile @Nullable DirectoryIdentity identity;
    private @Nullable Closeable lock;

    LogDirectory(Disk disk, Path path, LogContext context) {
        this.disk = disk;
        this.path = path;
        this.context = context;
        this.space = new FreeSpace(disk, path, () -> logs.keySet().forEach(name -> listener.onRoomChanged(name)));
        this.checkpoints = new LogCheckpoints(disk, path, logs.values());
    }

    static boolean isBeingDeleted(String folderName) {
        return folderName.matches(".+\\.[0-9a-f]{32}" + DELETED);
    }

    /** Takes the lock of a directory that {@link DirectoryOwnership} has accepted, and gives a new one its identity. */
    void claim(int brokerId) throws IOException {
        create(path);
        lock = disk.tryLock(path.resolve(".lock")).orElseThrow(() -> new WrongDirectoryException("""
                The log directory %s is locked by another broker. Stop that one, or give each broker its own \
                log.dirs.""".formatted(path)));
        // Checked again, since another broker may have taken the directory before the lock was ours.
        Optional<DirectoryIdentity> found = DirectoryOwnership.check(disk, path, brokerId);
        if (found.isEmpty()) {
            stamp(DirectoryIdentity.fresh(brokerId));
        } else {
            identity = found.get();
        }
    }

    Optional<DirectoryIdentity> identity() {
        return Optional.ofNullable(identity);
    }

    void stamp(DirectoryIdentity newIdentity) throws IOException {
        newIdentity.write(disk, path);
        identity = newIdentity;
    }

    /** Opens every log. Returns the marker of a clean stop, unless something has been lost since. */
    Optional<CleanShutdownFile> recover() throws IOException {
        Optional<CleanShutdownFile> marker = CleanShutdownFile.take(disk, path);
        boolean whole = checkpoints.load();
        space.check();
        List<String> entries = disk.list(path);
        List<String> deleted =
                entries.stream().filter(LogDirectory::isBeingDeleted).toList();
        // Before any log is opened, since that can write a checkpoint.
        checkpoints.expectLogs(name -> deleted.stream().noneMatch(entry -> entry.startsWith(folderPrefixOf(name))));
        for (String entry : entries) {
            Optional<PartitionName> name = LogFolder.partitionNamed(entry);
            if (name.isPresent() && disk.isDirectory(path.resolve(entry))) {
                recover(name.get(), marker.isPresent());
            }
        }
        checkpoints.forgetMissing(logs::containsKey);
        for (PartitionName name : checkpoints.missing()) {
            LOG.error("{} is missing from {}", name, path);
            whole = false;
        }
        // Only now that every log is in the map: a checkpoint leaves out those that are not.
        for (Log log : logs.values()) {
            whole &= log.corruption().isEmpty();
            if (log.state.segments.active().endOffset() < log.startOffset() && !log.state.health.isEndDamaged()) {
                log.restartAt(log.startOffset());
            }
            // A high watermark above the recovered end would come true for other records.
            checkpoints.withdrawAbove(log.name(), Math.max(log.endOffset(), log.state.offsets.recoveryPoint()));
        }
        deleted.forEach(entry -> toPurge.add(path.resolve(entry)));
        purge();
        return whole ? marker : Optional.empty();
    }

    /** Closes a log and renames its folder, which the next {@link #purge} deletes. */
    void delete(Log log) throws IOException {
        toPurge.add(moveAway(log, DELETED));
    }

    /**
     * The checkpoints forget the deleted logs first: until they have, only the renamed folder says that such a log is
     * not missing.
     */
    void purge() throws IOException {
        List<Path> folders = List.copyOf(toPurge);
        if (folders.isEmpty()) {
            return;
        }
        try {
            checkpoint();
        } catch (IOException e) {
            checkOnline();
            LOG.warn("Could not checkpoint {} before deleting logs, which may make room: {}", path, e.toString());
        }
        for (Path folder : folders) {
            guard(() -> disk.deleteTree(folder));
            toPurge.remove(folder);
        }
    }

    /** Syncs nothing, unless the name is still in a checkpoint. */
    Log create(PartitionName name, TopicId topicId) throws IOException {
        vacateFolderOf(name);
        unfinished.add(name);
        var state = new LogState(name, topicId, this);
        closeOnFailure(
                state,
                () -> guard(() -> {
                    checkpoints.forgetMissing(name::equals);
                    checkpoints.withdrawAbove(name, 0);
                    state.folder.create(topicId);
                    state.segments.add(LogSegment.create(state.folder, 0, FileSuffix.LIVE));
                }));
        unfinished.remove(name);
        var log = new Log(state);
        logs.put(name, log);
        return log;
    }

    /** Closes a log and durably gives its folder a name that ends in {@code suffix}, which it returns. */
    Path moveAway(Log log, String suffix) throws IOException {
        checkOnline();
        log.state.close();
        try {
            Path moved = moveFolder(log.name(), suffix);
            logs.remove(log.name());
            return moved;
        } catch (IOException e) {
            fail(e);
            throw e;
        }
    }

    LogFolder folderOf(PartitionName name) {
        return new LogFolder(disk, path.resolve(name.toString()));
    }

    Path unusedNameFor(PartitionName name, String suffix) throws IOException {

        String time = HexFormat.of().toHexDigits(context.clock().millis());
        for (long attempt = 0; ; attempt++) {
            Path candidate =
                    path.resolve(folderPrefixOf(name) + time + HexFormat.of().toHexDigits(attempt) + suffix);
            if (!disk.exists(candidate)) {
                return candidate;
            }
        }
    }

    private static String folderPrefixOf(PartitionName name) {
        return name.topic().substring(0, Math.min(name.topic().length(), MAX_TOPIC_CHARS)) + "-" + name.partition()
                + ".";
    }

    void checkpoint() throws IOException {
        guard(checkpoints::write);
    }

    /** The periodic round: is the directory still there and how full, what can the logs let go of, the checkpoints. */
    void sweep() throws IOException {
        context.pageCache().ageTo(context.clock().uptimeMs());
        guard(() -> {
            if (!disk.exists(path.resolve(DirectoryIdentity.FILE_NAME))) {
                var gone = new NoSuchFileException(path.toString(), null, "the log directory was emptied or unmounted");
                fail(gone);
                throw gone;
            }
            space.check();
        });
        for (Log log : logs.values()) {
            log.upkeep().sweep();
        }
        checkpoint();
    }

    /** Runs work that may be repeated. A fault other than a full disk fails the directory. */
    void guard(LogState.Work work) throws IOException {
        checkOnline();
        try {
            work.run();
        } catch (IOException e) {
            failUnlessFull(e);
            throw e;
        }
    }

    /**
     * Blocks for the least durable write that the disk can be asked for. The file stays, because overwriting it need not
     * wait for the file system's journal. An error is an answer too, and is left for real work to meet.
     */
    void probe() {
        if (!isOnline()) {
            return;
        }
        Path file = path.resolve(PROBE_FILE);
        try (DiskFile open = disk.open(file, disk.exists(file) ? Disk.Mode.WRITE : Disk.Mode.CREATE)) {
            open.write(ByteBuffer.allocate(1), 0);
            open.sync();
        } catch (IOException e) {
            LOG.debug("The probe of {} failed: {}", path, e.toString());
        }
    }

    boolean isOnline() {
        return failure.get() == null;
    }

    void checkOnline() throws IOException {
        IOException cause = failure.get();
        if (cause != null) {
            throw new IOException(
                    "The log directory %s is offline after %s. Repair it and restart the broker."
                            .formatted(path, cause),
                    cause);
        }
    }

    void failUnlessFull(IOException cause) {
        if (isOnline() && !TooManyOpenFiles.caused(cause) && !space.isToBlameFor(cause)) {
            fail(cause);
        }
    }

    void fail(IOException cause) {
        if (failure.compareAndSet(null, cause)) {
            LOG.error(
                    "The log directory {} has failed, and its {} partitions are offline on this broker",
                    path,
                    logs.size(),
                    cause);
            logs.keySet().forEach(name -> listener.onOffline(name, cause));
        }
    }

    StorageListener listener() {
        return listener;
    }

    void listen(StorageListener newListener) {
        listener = newListener;
    }

    /** Lets go of every file and of the lock. Syncs nothing. */
    void release() throws IOException {
        for (Log log : logs.values()) {
            log.state.close();
        }
        if (lock != null) {
            lock.close();
            lock = null;
        }
    }

    private void recover(PartitionName name, boolean stoppedCleanly) throws IOException {
        Optional<TopicId> topicId = folderOf(name).readTopicId();
        if (topicId.isEmpty() || LogRecovery.hasLostItsBeginning(folderOf(name), checkpoints.marksOf(name))) {
            // Normally a new partition that lost power before its first flush.
            LOG.warn("{} lacks its topic id or its first segment, and was moved to {}", name, moveFolder(name, STRAY));
            return;
        }
        var state = new LogState(name, topicId.get(), this);
        closeOnFailure(state, () -> {
            Log log = new LogRecovery(state, checkpoints.marksOf(name)).run(stoppedCleanly);
            log.staleMarker.load();
            logs.put(name, log);
        });
    }

    /** Nothing else closes a log that never reached {@link #logs}, and it holds a share of the producers' memory. */
    private static void closeOnFailure(LogState state, LogState.Work opening) throws IOException {
        try {
            opening.run();
        } catch (IOException | RuntimeException e) {
            state.close();
            throw e;
        }
    }

    /** Creating a log empties the files in its folder, so whatever is there must move first, or the log is refused. */
    private void vacateFolderOf(PartitionName name) throws IOException {
        checkOnline();
        Optional<String> occupant;
        try {
            occupant = DirectoryOwnership.occupantOf(folderOf(name));
        } catch (IOException e) {
            failUnlessFull(e);
            throw e;
        }
        if (occupant.isPresent() && !occupant.get().equals(name.toString())) {
            throw new WrongDirectoryException("""
                    The file system of %s ignores case, so it cannot hold %s beside %s. Nothing was changed. Delete \
                    topic '%s' and choose another name, or put log.dirs on a case-sensitive file system.\
                    """.formatted(path, name, occupant.get(), name.topic()));
        }
        if (occupant.isPresent() && !unfinished.contains(name)) {
            guard(() -> {
                Path moved = moveFolder(name, STRAY);
                LOG.warn("The folder {} appeared while the broker ran, and was moved to {}", name, moved);
            });
        }
    }

    private Path moveFolder(PartitionName name, String suffix) throws IOException {
        Path target = unusedNameFor(name, suffix);
        disk.rename(folderOf(name).path(), target);
        disk.withReservedDescriptors(() -> disk.syncDirectory(path));
        return target;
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
