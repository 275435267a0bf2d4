package io.tideline.log.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/**
 * The file {@code segment-gap-checkpoint}. Kafka's cleaner leaves gaps between segments and ours does not, so this says
 * where a gap in a compacted log may be Kafka's. Anywhere else it is lost data.
 *
 * @param gapsUpTo the base offset of the last segment that follows a gap, or 0
 * @param cleanedUpTo how far our cleaner had come. A log that is compacted beyond this has been with Kafka since.
 */
public record GapCheckpoint(long gapsUpTo, long cleanedUpTo) {
    public static Path fileIn(LogFolder folder) {
        return folder.path().resolve("segment-gap-checkpoint");
    }

    /** Empty if the file is missing, or is out of date for a log that is compacted up to {@code cleaned}. */
    public static Optional<GapCheckpoint> read(LogFolder folder, long cleaned) throws IOException {
        Path file = fileIn(folder);
        if (!folder.disk().exists(file)) {
            return Optional.empty();
        }
        return CheckpointText.parse(
                        file,
                        folder.disk().readText(file),
                        2,
                        fields -> new GapCheckpoint(CheckpointText.offset(fields[0]), CheckpointText.offset(fields[1])))
                .stream()
                .findFirst()
                .filter(stored -> stored.cleanedUpTo >= cleaned);
    }

    /** Durably replaces the file. */
    public void write(LogFolder folder) throws IOException {
        folder.disk().replace(fileIn(folder), CheckpointText.format(List.of(gapsUpTo + " " + cleanedUpTo)));
    }
}
