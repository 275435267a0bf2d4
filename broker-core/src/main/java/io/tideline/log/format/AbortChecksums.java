package io.tideline.log.format;

import java.nio.file.Path;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;

/**
 * The file {@code txnindex-checkpoint}: the base offset and the CRC-32C of each {@code .txnindex}. Those have no checksum
 * of their own, and a segment without aborts has none, so nothing else shows that one is wrong or lost.
 */
public final class AbortChecksums {
    public static final String FILE_NAME = "txnindex-checkpoint";

    private AbortChecksums() {}

    public static NavigableMap<Long, Long> parse(Path file, String text) throws CorruptLogException {
        if (text.isEmpty()) {
            throw new CorruptLogException(Corruption.at(file, 0, "it is empty"));
        }
        NavigableMap<Long, Long> checksums = new TreeMap<>();
        CheckpointText.parse(
                        file, text, 2, fields -> Map.entry(CheckpointText.offset(fields[0]), Long.parseLong(fields[1])))
                .forEach(line -> checksums.put(line.getKey(), line.getValue()));
        return checksums;
    }

    public static String format(NavigableMap<Long, Long> checksums) {
        return CheckpointText.format(checksums.entrySet().stream()
                .map(line -> line.getKey() + " " + line.getValue())
                .toList());
    }
}
