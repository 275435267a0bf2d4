package io.tideline.log.inspect;

import static java.util.Objects.requireNonNull;

import io.tideline.log.disk.Disk;
import io.tideline.log.disk.DiskFile;
import io.tideline.log.format.BatchScanner;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.GapCheckpoint;
import io.tideline.log.format.GapIndex;
import io.tideline.log.format.LogFolder;
import io.tideline.log.format.OffsetCheckpoint;
import io.tideline.log.format.TransactionOutcomes;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.function.Predicate;

/**
 * A read-only view of a partition's directory, or of one {@code .log} file.
 *
 * <p>A walk delivers everything up to the first bad batch. If that is a write which was never flushed, so that a broker
 * would cut it, the walk returns it. Otherwise it throws a {@link CorruptLogException}.
 */
public final class StoredLog {
    /** The cursor is valid only during the call. */
    public interface RecordVisitor {
        void visit(RecordCursor record) throws IOException;
    }

    /** The batch is whole and has a good checksum, and is valid only during the call. */
    public interface BatchVisitor {
        void visit(Path file, long position, BatchView batch) throws IOException;
    }

    interface Step {
        void take(Path file, BatchScanner batches) throws IOException;
    }

    final LogFolder folder;
    final NavigableMap<Long, Path> segments = new TreeMap<>();
    private final boolean isDirectory;
    /** For a directory, the log start that is checkpointed beside it. For a file, its base offset. */
    private long startOffset;

    private OptionalLong recoveryPoint = OptionalLong.empty();
    private long gapsAllowedUpTo = Long.MAX_VALUE;

    private StoredLog(LogFolder folder, boolean isDirectory) {
        this.folder = folder;
        this.isDirectory = isDirectory;
    }

    /** Whether {@link #open} is for this path. If not, {@link FileEntries} may be. */
    public static boolean isAt(Disk disk, Path path) throws IOException {
        return disk.isDirectory(path) || FileKind.LOG.matches(path);
    }

    public static StoredLog open(Disk disk, Path path) throws IOException {
        if (!disk.exists(path)) {
            throw new NoSuchFileException(path.toString(), null, "no such file or directory");
        }
        Path absolute = path.toAbsolutePath().normalize();
        boolean isDirectory = disk.isDirectory(absolute);
        var log = new StoredLog(
                new LogFolder(disk, isDirectory ? absolute : requireNonNull(absolute.getParent())), isDirectory);
        if (isDirectory) {
            log.findSegments();
        } else {
            log.segments.put(
                    FileKind.leadingOffset(absolute.getFileName().toString()).orElse(0), absolute);
        }
        log.readCheckpoints();
        return log;
    }

    /** Empty if the directory is not named like a partition's. */
    public Optional<PartitionName> partition() {
        return LogFolder.partitionNamed(String.valueOf(folder.path().getFileName()));
    }

    /** What a consumer would get: no markers, and with {@code committedOnly} nothing aborted or from the LSO on. */
    public Optional<Corruption> forEachRecord(boolean committedOnly, RecordVisitor visitor) throws IOException {
        TransactionOutcomes transactions = committedOnly ? readTransactions() : new TransactionOutcomes();
        long stableEnd = transactions.firstUndecidedOffset().orElse(Long.MAX_VALUE);
        return forEachRecordIn(batch -> batch.baseOffset() < stableEnd && !transactions.isAborted(batch), visitor);
    }

    /**
     * Every record that is in no transaction or in a committed one. Unlike a consumer it goes on past an open
     * transaction, which in files that no broker serves would hide the rest for ever.
     *
     * @param undecided is told of each batch that is left out because its transaction has no marker
     */
    public Optional<Corruption> forEachCommittedRecord(RecordVisitor visitor, Consumer<BatchView> undecided)
            throws IOException {
        TransactionOutcomes transactions = readTransactions();
        return forEachRecordIn(
                batch -> {
                    if (transactions.isUndecided(batch)) {
                        undecided.accept(batch);
                        return false;
                    }
                    return !transactions.isAborted(batch);
                },
                visitor);
    }

    /** The batches that hold the records of {@link #forEachCommittedRecord}, and those below the start. */
    public Optional<Corruption> forEachCommittedBatch(BatchVisitor visitor) throws IOException {
        TransactionOutcomes transactions = readTransactions();
        return forEachBatch((file, position, batch) -> {
            if (!batch.isControl() && !transactions.isUndecided(batch) && !transactions.isAborted(batch)) {
                visitor.visit(file, position, batch);
            }
        });
    }

    /** Every batch, markers and those below the start included. */
    public Optional<Corruption> forEachBatch(BatchVisitor visitor) throws IOException {
        return walk((file, batches) -> visitor.visit(file, batches.position(), batches.load()));
    }

    /** Walks one segment, and checks that it ends where it should. */
    void walkSegment(long base, Step step) throws IOException {
        Path file = requireNonNull(segments.get(base));
        Long nextBase = segments.higherKey(base);
        try (DiskFile open = folder.disk().open(file, Disk.Mode.READ)) {
            var extent = new BatchScanner.Extent(file, open.size(), base, nextBase == null ? Long.MAX_VALUE : nextBase);
            var gaps = new GapIndex(folder.disk(), folder.file(FileKind.GAP_INDEX, base), extent);
            var batches = new BatchScanner(open, extent, BatchScanner.SCAN_WINDOW, gaps);
            while (batches.next()) {
                step.take(file, batches);
            }
            long end = Math.max(batches.previousEndOffset(), startOffset);
            long expected = nextBase == null ? recoveryPoint.orElse(0) : nextBase;
            boolean mayBeGap =
                    nextBase != null && (nextBase <= gapsAllowedUpTo || nextBase - end > Integer.MAX_VALUE / 2);
            if (isDirectory && end < expected && !mayBeGap) {
                throw batches.damage("the records from there to offset " + expected + " are missing");
            }
        }
    }

    /** Delivers the current batch's records. Records that are malformed under a good checksum are damage too. */
    void visitRecords(BatchScanner batches, RecordCursor records, RecordVisitor visitor) throws IOException {
        try {
            for (records.wrap(batches.header()); records.next(); ) {
                if (records.offset() >= startOffset) {
                    visitor.visit(records);
                }
            }
        } catch (ApiException malformed) {
            throw batches.damage(malformed.getMessage());
        }
    }

    /** Whether the log is known to have been flushed only up to some point before this. */
    boolean isUnflushed(long offset) {
        return recoveryPoint.isPresent() && offset >= recoveryPoint.getAsLong();
    }

    private Optional<Corruption> forEachRecordIn(Predicate<BatchView> wanted, RecordVisitor visitor)
            throws IOException {
        var records = new RecordCursor();
        return walk((file, batches) -> {
            BatchView batch = batches.load();
            if (!batch.isControl() && wanted.test(batch)) {
                visitRecords(batches, records, visitor);
            }
        });
    }

    /** A transaction whose marker lies beyond damage counts as undecided. */
    private TransactionOutcomes readTransactions() throws IOException {
        var transactions = new TransactionOutcomes();
        Step observe = (file, batches) -> transactions.observe(batches);
        try {
            walk(observe);
            // The marker of a transaction in a lone segment may be in a later one beside it.
            long last = segments.lastKey();
            if (!isDirectory && folder.file(FileKind.LOG, last).equals(segments.get(last))) {
                NavigableSet<Long> later =
                        folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE).tailSet(last, false);
                for (long next : later) {
                    if (transactions.firstUndecidedOffset().orElse(Long.MAX_VALUE) < later.first()) {
                        open(folder.disk(), folder.file(FileKind.LOG, next)).walk(observe);
                    }
                }
            }
            return transactions;
        } catch (CorruptLogException reportedByTheWalkThatDelivers) {
            return transactions;
        }
    }

    private Optional<Corruption> walk(Step step) throws IOException {
        try {
            for (long base : segments.keySet()) {
                Long nextBase = segments.higherKey(base);
                if (nextBase == null || nextBase > startOffset) {
                    walkSegment(base, step);
                }
            }
            return Optional.empty();
        } catch (CorruptLogException e) {
            if (isUnflushed(e.corruption().offset().orElse(-1))) {
                return Optional.of(e.corruption());
            }
            throw e;
        }
    }

    private void findSegments() throws IOException {
        folder.offsetsOf(FileKind.LOG, FileSuffix.LIVE)
                .forEach(base -> segments.put(base, folder.file(FileKind.LOG, base)));
        // A compacted segment that a crash left waiting counts instead of those that it covers, as it will in recovery.
        for (long base : folder.offsetsOf(FileKind.LOG, FileSuffix.SWAP)) {
            Path swap = folder.file(FileKind.LOG, base, FileSuffix.SWAP);
            segments.put(base, swap);
            open(folder.disk(), swap)
                    .walkSegment(
                            base,
                            (file, batches) -> segments.subMap(
                                            base, false, batches.header().endOffset(), false)
                                    .clear());
        }
        if (segments.isEmpty()) {
            throw new NoSuchFileException(
                    folder.path().toString(),
                    null,
                    "it has no .log files. Name a partition's directory, such as orders-0");
        }
    }

    private void readCheckpoints() throws IOException {
        OptionalLong checkpointed = checkpoint(OffsetCheckpoint.RECOVERY_POINT);
        NavigableSet<Long> snapshots = folder.offsetsOf(FileKind.SNAPSHOT, FileSuffix.LIVE);
        if (checkpointed.isPresent() || !snapshots.isEmpty()) {
            recoveryPoint =
                    OptionalLong.of(Math.max(checkpointed.orElse(0), snapshots.isEmpty() ? 0 : snapshots.last()));
        }
        startOffset = Math.max(
                segments.firstKey(),
                isDirectory ? checkpoint(OffsetCheckpoint.LOG_START).orElse(0) : 0);
        // Kafka's cleaner leaves gaps between segments. Without the checkpoints nothing says how far it has been.
        if (checkpointed.orElse(0) > 0) {
            long cleaned = checkpoint(OffsetCheckpoint.CLEANED).orElse(0);
            gapsAllowedUpTo = GapCheckpoint.read(folder, cleaned)
                    .map(stored -> Math.min(stored.gapsUpTo(), cleaned))
                    .orElse(cleaned);
        }
    }

    private OptionalLong checkpoint(OffsetCheckpoint kind) throws IOException {
        Optional<PartitionName> name = partition();
        if (name.isEmpty()) {
            return OptionalLong.empty();
        }
        Map<PartitionName, Long> offsets = kind.read(folder.disk(), folder.parent());
        Long offset = offsets.get(name.get());
        return offset == null ? OptionalLong.empty() : OptionalLong.of(offset);
    }
}
