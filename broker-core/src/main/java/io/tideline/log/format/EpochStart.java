package io.tideline.log.format;

import java.nio.file.Path;
import java.util.List;

/** A line of {@code leader-epoch-checkpoint}: the first offset that a leader epoch wrote. */
public record EpochStart(int epoch, long startOffset) {
    public static List<EpochStart> parse(Path file, String text) throws CorruptLogException {
        List<EpochStart> entries = CheckpointText.parse(
                file, text, 2, fields -> new EpochStart(Integer.parseInt(fields[0]), CheckpointText.offset(fields[1])));
        var previous = new EpochStart(-1, 0);
        for (EpochStart entry : entries) {
            if (entry.epoch <= previous.epoch || entry.startOffset < previous.startOffset) {
                throw new CorruptLogException(
                        Corruption.at(file, 0, entry.startOffset, "epoch " + entry.epoch + " is out of order"));
            }
            previous = entry;
        }
        return entries;
    }

    public static String format(List<EpochStart> entries) {
        return CheckpointText.format(entries.stream()
                .map(entry -> entry.epoch + " " + entry.startOffset)
                .toList());
    }
}
