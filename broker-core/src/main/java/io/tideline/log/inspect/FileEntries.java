package io.tideline.log.inspect;

import io.tideline.log.disk.Disk;
import io.tideline.log.format.AbortChecksums;
import io.tideline.log.format.AbortEntry;
import io.tideline.log.format.ArrivalTimeEntry;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.EpochStart;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.IndexEntries;
import io.tideline.log.format.LogFolder;
import io.tideline.log.format.OffsetCheckpoint;
import io.tideline.log.format.SnapshotEntry;
import io.tideline.model.TopicId;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/** A reader that lists the entries of an index, snapshot, checkpoint or metadata file, for printing. */
public final class FileEntries {
    private FileEntries() {}

    /**
     * Each entry as its fields in order. A value is a number or a string.
     *
     * @throws CorruptLogException if the file cannot be read as what its name says
     */
    public static List<Map<String, Object>> read(Disk disk, Path file) throws IOException {
        if (!disk.exists(file)) {
            throw new NoSuchFileException(file.toString(), null, "no such file or directory");
        }
        var folder =
                new LogFolder(disk, Objects.requireNonNull(file.toAbsolutePath().getParent()));
        Path name = file.getFileName();
        if (FileKind.OFFSET_INDEX.matches(file) || FileKind.TIME_INDEX.matches(file)) {
            return index(disk, file);
        } else if (FileKind.SNAPSHOT.matches(file)) {
            return SnapshotEntry.parse(file, disk.readAll(file)).stream()
                    .map(FileEntries::fields)
                    .toList();
        } else if (FileKind.TRANSACTION_INDEX.matches(file)) {
            return AbortEntry.parse(file, disk.readAll(file)).stream()
                    .map(FileEntries::fields)
                    .toList();
        } else if (name.equals(folder.epochFile().getFileName())) {
            return EpochStart.parse(file, disk.readText(file)).stream()
                    .map(entry -> row("epoch", entry.epoch(), "startOffset", entry.startOffset()))
                    .toList();
        } else if (name.toString().equals(AbortChecksums.FILE_NAME)) {
            return AbortChecksums.parse(file, disk.readText(file)).entrySet().stream()
                    .map(line -> row("baseOffset", line.getKey(), "checksum", line.getValue()))
                    .toList();
        } else if (name.toString().equals(ArrivalTimeEntry.FILE_NAME)) {
            return ArrivalTimeEntry.parse(file, disk.readText(file)).stream()
                    .map(line -> row("endOffset", line.endOffset(), "timestamp", line.timeMs()))
                    .toList();
        } else if (name.equals(folder.metadataFile().getFileName())) {
            TopicId id = folder.readTopicId()
                    .orElseThrow(() -> new CorruptLogException(Corruption.at(file, 0, "it does not hold a topic id")));
            return List.of(Map.of("topicId", id.toString()));
        } else if (name.toString().endsWith("-offset-checkpoint")) {
            return offsets(disk, file);
        }
        throw new IOException("""
                %s is not one of a log's files. Name a partition's directory, a checkpoint, or a .log, .index, \
                .timeindex, .txnindex or .snapshot file.""".formatted(file));
    }

    private static List<Map<String, Object>> index(Disk disk, Path file) throws IOException {
        long base = FileKind.leadingOffset(file.getFileName().toString()).orElse(0);
        IndexEntries entries = IndexEntries.read(disk, file, base);
        if (entries.flaw().isPresent()) {
            throw new CorruptLogException(entries.flaw().get());
        }
        boolean isTimeIndex = FileKind.TIME_INDEX.matches(file);
        List<Map<String, Object>> rows = new ArrayList<>();
        for (; entries.hasEntry(); entries.advance()) {
            rows.add(
                    isTimeIndex
                            ? row("timestamp", entries.timestampMs(), "offset", entries.offset())
                            : row("offset", entries.offset(), "position", entries.batchPosition()));
        }
        return rows;
    }

    private static List<Map<String, Object>> offsets(Disk disk, Path file) throws IOException {
        return OffsetCheckpoint.parse(file, disk.readText(file)).entrySet().stream()
                .sorted(Comparator.comparing(entry -> entry.getKey().toString()))
                .map(entry -> {
                    Map<String, Object> row = row(
                            "topic",
                            entry.getKey().topic(),
                            "partition",
                            entry.getKey().partition());
                    row.put("offset", entry.getValue());
                    return row;
                })
                .toList();
    }

    private static Map<String, Object> fields(SnapshotEntry entry) {
        Map<String, Object> row = row("producerId", entry.producerId(), "producerEpoch", entry.epoch());
        row.put("lastSequence", entry.lastSequence());
        row.put("lastOffset", entry.lastOffset());
        row.put("offsetDelta", entry.offsetDelta());
        row.put("timestamp", entry.timestampMs());
        row.put("coordinatorEpoch", entry.coordinatorEpoch());
        row.put("transactionStartOffset", entry.transactionStart());
        return row;
    }

    private static Map<String, Object> fields(AbortEntry entry) {
        Map<String, Object> row = row("producerId", entry.producerId(), "firstOffset", entry.firstOffset());
        row.put("markerOffset", entry.markerOffset());
        row.put("lastStableOffset", entry.lastStableOffset());
        return row;
    }

    private static Map<String, Object> row(String firstName, Object first, String secondName, Object second) {
        Map<String, Object> row = new LinkedHashMap<>();
        row.put(firstName, first);
        row.put(secondName, second);
        return row;
    }
}
