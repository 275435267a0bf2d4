package io.tideline.log.format;

import io.tideline.log.disk.Disk;
import io.tideline.model.PartitionName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The files that hold one offset for each partition of a log directory. */
public enum OffsetCheckpoint {
    /** Everything below it has been fsynced. */
    RECOVERY_POINT("recovery-point-offset-checkpoint"),
    HIGH_WATERMARK("replication-offset-checkpoint"),
    LOG_START("log-start-offset-checkpoint"),
    /** Everything below it has been compacted. */
    CLEANED("cleaner-offset-checkpoint");

    private final String fileName;

    OffsetCheckpoint(String fileName) {
        this.fileName = fileName;
    }

    public Path fileIn(Path logDirectory) {
        return logDirectory.resolve(fileName);
    }

    /** Empty if there is no such file. */
    public Map<PartitionName, Long> read(Disk disk, Path logDirectory) throws IOException {
        Path file = fileIn(logDirectory);
        return disk.exists(file) ? parse(file, disk.readText(file)) : Map.of();
    }

    public static Map<PartitionName, Long> parse(Path file, String text) throws CorruptLogException {
        Map<PartitionName, Long> offsets = new HashMap<>();
        CheckpointText.parse(
                        file,
                        text,
                        3,
                        fields -> Map.entry(
                                new PartitionName(fields[0], Integer.parseInt(fields[1])),
                                CheckpointText.offset(fields[2])))
                .forEach(entry -> offsets.put(entry.getKey(), entry.getValue()));
        return offsets;
    }

    public void write(Disk disk, Path logDirectory, Map<PartitionName, Long> offsets) throws IOException {
        disk.replace(
                fileIn(logDirectory),
                CheckpointText.format(offsets.entrySet().stream()
                        .map(entry ->
                                entry.getKey().topic() + " " + entry.getKey().partition() + " " + entry.getValue())
                        .sorted()
                        .toList()));
    }
}
