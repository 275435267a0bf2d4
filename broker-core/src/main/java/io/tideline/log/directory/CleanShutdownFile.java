package io.tideline.log.directory;

import io.tideline.log.disk.Disk;
import java.io.IOException;
import java.math.BigInteger;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The marker that a broker leaves in each log directory when all its logs are flushed and intact (KIP-966).
 *
 * @param directories the ids of all the broker's directories, so that it notices if one is dropped from
 *     {@code log.dirs}
 */
public record CleanShutdownFile(long brokerEpoch, String directories) {
    private static final String FILE_NAME = ".kafka_cleanshutdown";
    private static final Pattern CONTENTS =
            Pattern.compile("\\{\"version\":0,\"brokerEpoch\":(-?[0-9]{1,19}),\"directories\":\"([^\"]*)\"}");

    /** Reads the marker and durably deletes it. Empty if there is none, or it is Kafka's. */
    public static Optional<CleanShutdownFile> take(Disk disk, Path directory) throws IOException {
        Path file = directory.resolve(FILE_NAME);
        Matcher contents = CONTENTS.matcher(disk.exists(file) ? disk.readText(file) : "");
        disk.delete(file);
        disk.syncDirectory(directory);
        return contents.matches()
                ? Optional.of(new CleanShutdownFile(new BigInteger(contents.group(1)).longValue(), contents.group(2)))
                : Optional.empty();
    }

    public void write(Disk disk, Path directory) throws IOException {
        disk.replace(
                directory.resolve(FILE_NAME),
                "{\"version\":0,\"brokerEpoch\":" + brokerEpoch + ",\"directories\":\"" + directories + "\"}");
    }
}
