package io.tideline.log.inspect;

import io.tideline.log.disk.Disk;
import io.tideline.log.format.BatchScanner;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.EpochStart;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.IndexCheck;
import io.tideline.log.format.LogFolder;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;

/** The offline check of a log's files. It checks every byte that it can, and finds the first fault of each file. */
public final class LogVerifier {
    /** The counts are of what was read and found good. */
    public record Report(List<LogFinding> findings, long segments, long batches, long records) {}

    private final Disk disk;
    private final List<LogFinding> findings = new ArrayList<>();
    private final NavigableMap<Long, Integer> epochByStart = new TreeMap<>();
    private final RecordCursor cursor = new RecordCursor();
    private long segments;
    private long batches;
    private long records;

    private LogVerifier(Disk disk) {
        this.disk = disk;
    }

    /** @param path a partition's directory or any one of its files */
    public static Report verify(Disk disk, Path path) throws IOException {
        var verifier = new LogVerifier(disk);
        try {
            verifier.check(path);
        } catch (CorruptLogException e) {
            verifier.findings.add(new LogFinding(e.corruption(), LogFinding.Kind.DERIVED));
        }
        return new Report(List.copyOf(verifier.findings), verifier.segments, verifier.batches, verifier.records);
    }

    private void check(Path path) throws IOException {
        if (disk.isDirectory(path)) {
            checkDirectory(StoredLog.open(disk, path));
        } else if (FileKind.LOG.matches(path)) {
            StoredLog log = StoredLog.open(disk, path);
            checkSegment(log, log.segments.firstKey());
        } else {
            FileEntries.read(disk, path);
            checkIndexAgainstSegment(path);
        }
    }

    private void checkDirectory(StoredLog log) throws IOException {
        LogFolder folder = log.folder;
        if (disk.exists(folder.epochFile()) && isReadable(folder.epochFile())) {
            EpochStart.parse(folder.epochFile(), disk.readText(folder.epochFile()))
                    .forEach(entry -> epochByStart.put(entry.startOffset(), entry.epoch()));
        }
        for (long base : log.segments.keySet()) {
            checkSegment(log, base).forEach(fault -> findings.add(new LogFinding(fault, LogFinding.Kind.DERIVED)));
        }
        for (FileKind kind : List.of(FileKind.SNAPSHOT, FileKind.TRANSACTION_INDEX)) {
            for (long offset : folder.offsetsOf(kind, FileSuffix.LIVE)) {
                isReadable(folder.file(kind, offset));
            }
        }
        if (disk.exists(folder.metadataFile()) && folder.readTopicId().isEmpty()) {
            findings.add(new LogFinding(
                    Corruption.at(folder.metadataFile(), 0, "it does not hold a topic id"), LogFinding.Kind.DATA));
        }
    }

    private void checkIndexAgainstSegment(Path index) throws IOException {
        OptionalLong base = FileKind.leadingOffset(index.getFileName().toString());
        boolean isIndex = FileKind.OFFSET_INDEX.matches(index) || FileKind.TIME_INDEX.matches(index);
        Path segment = index.resolveSibling(FileKind.LOG.fileName(base.orElse(0)));
        if (isIndex && base.isPresent() && disk.exists(segment)) {
            checkSegment(StoredLog.open(disk, segment), base.getAsLong()).stream()
                    .filter(fault -> fault.file().endsWith(index.getFileName()))
                    .forEach(fault -> findings.add(new LogFinding(fault, LogFinding.Kind.DERIVED)));
        }
    }

    /** Returns the faults of the segment's indexes, or none if a batch is corrupt. */
    private List<Corruption> checkSegment(StoredLog log, long base) throws IOException {
        Long nextBase = log.segments.higherKey(base);
        IndexCheck indexes = IndexCheck.of(log.folder, base, nextBase != null && !log.isUnflushed(nextBase - 1));
        try {
            log.walkSegment(base, (file, scanner) -> {
                checkBatch(log, scanner);
                indexes.accept(scanner.header(), scanner.position());
            });
        } catch (CorruptLogException e) {
            boolean torn = log.isUnflushed(e.corruption().offset().orElse(-1));
            findings.add(new LogFinding(e.corruption(), torn ? LogFinding.Kind.TORN_TAIL : LogFinding.Kind.DATA));
            return List.of();
        }
        segments++;
        return log.folder.file(FileKind.LOG, base).equals(log.segments.get(base)) ? indexes.faults() : List.of();
    }

    private void checkBatch(StoredLog log, BatchScanner scanner) throws IOException {
        BatchView batch = scanner.load();
        Map.Entry<Long, Integer> epoch = epochByStart.floorEntry(batch.baseOffset());
        // A new epoch reaches the checkpoint only with the next flush.
        if (epoch != null && epoch.getValue() != batch.leaderEpoch() && !log.isUnflushed(batch.baseOffset())) {
            throw scanner.damage("the batch there has leader epoch %d, but leader-epoch-checkpoint says %d"
                    .formatted(batch.leaderEpoch(), epoch.getValue()));
        }
        log.visitRecords(scanner, cursor, record -> records += batch.isControl() ? 0 : 1);
        batches++;
    }

    private boolean isReadable(Path file) throws IOException {
        try {
            FileEntries.read(disk, file);
            return true;
        } catch (CorruptLogException e) {
            findings.add(new LogFinding(e.corruption(), LogFinding.Kind.DERIVED));
            return false;
        }
    }
}
