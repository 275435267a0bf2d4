package io.tideline.chaos.fault;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import io.tideline.log.disk.Disk;
import io.tideline.log.disk.LocalDisk;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.format.OffsetCheckpoint;
import io.tideline.log.inspect.StoredLog;
import io.tideline.model.PartitionName;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.Optional;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;

/** Faults that destroy data in the log directory of a broker that is down. */
final class DiskFaults {
    private static final Disk DISK = new LocalDisk();

    private DiskFaults() {}

    static void wipe(Path logDirectory) throws IOException {
        MoreFiles.deleteDirectoryContents(logDirectory, RecursiveDeleteOption.ALLOW_INSECURE);
    }

    /** Cuts each log at any byte above its recovery point, as a power loss may. Returns how many bytes went. */
    static long loseUnsyncedTails(Path logDirectory, Random random) throws IOException {
        Map<PartitionName, Long> checkpointed = OffsetCheckpoint.RECOVERY_POINT.read(DISK, logDirectory);
        long lost = 0;
        for (String name : new TreeSet<>(DISK.list(logDirectory))) {
            var folder = new LogFolder(DISK, logDirectory.resolve(name));
            Optional<PartitionName> partition = LogFolder.partitionNamed(name);
            if (partition.isPresent() && DISK.isDirectory(folder.path())) {
                // A snapshot is written only when all below it is synced, so it is a recovery point too.
                Long snapshot =
                        folder.offsetsOf(FileKind.SNAPSHOT, FileSuffix.LIVE).floor(Long.MAX_VALUE);
                long recoveryPoint =
                        Math.max(checkpointed.getOrDefault(partition.get(), 0L), snapshot == null ? 0 : snapshot);
                lost += cutAbove(folder, recoveryPoint, random);
            }
        }
        return lost;
    }

    private static long cutAbove(LogFolder folder, long recoveryPoint, Random random) throws IOException {
        NavigableSet<Long> bases = folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE);
        long lost = 0;
        for (long base : bases.tailSet(Objects.requireNonNullElse(bases.floor(recoveryPoint), 0L))) {
            Path segment = folder.file(FileKind.LOG, base);
            long synced = bytesBelow(segment, recoveryPoint);
            try (FileChannel file = FileChannel.open(segment, StandardOpenOption.WRITE)) {
                long kept = file.size() > synced ? random.nextLong(synced, file.size()) : file.size();
                lost += file.size() - kept;
                file.truncate(kept);
            }
        }
        return lost;
    }

    private static long bytesBelow(Path segment, long offset) throws IOException {
        var end = new AtomicLong();
        StoredLog.open(DISK, segment).forEachBatch((file, position, batch) -> {
            if (batch.baseOffset() < offset) {
                end.set(position + batch.sizeInBytes());
            }
        });
        return end.get();
    }
}
