package io.tideline.log.format;

import java.io.IOException;
import java.nio.file.Path;
import java.util.List;

/**
 * A line of the file {@code arrival-time-checkpoint}: this replica had every record below {@code endOffset} by {@code
 * timeMs}.
 *
 * @param leaderEpoch of the last of those records, or -1. It tells them from others that a truncation put in their place.
 */
public record ArrivalTimeEntry(long endOffset, int leaderEpoch, long timeMs) {
    public static final String FILE_NAME = "arrival-time-checkpoint";

    public static List<ArrivalTimeEntry> parse(Path file, String text) throws CorruptLogException {
        return CheckpointText.parse(
                file,
                text,
                3,
                fields -> new ArrivalTimeEntry(
                        CheckpointText.offset(fields[0]), Integer.parseInt(fields[1]), Long.parseLong(fields[2])));
    }

    /** Durably replaces the file. */
    public static void write(LogFolder folder, List<ArrivalTimeEntry> arrivals) throws IOException {
        List<String> lines = arrivals.stream()
                .map(arrival -> arrival.endOffset + " " + arrival.leaderEpoch + " " + arrival.timeMs)
                .toList();
        folder.disk().replace(folder.path().resolve(FILE_NAME), CheckpointText.format(lines));
    }
}
