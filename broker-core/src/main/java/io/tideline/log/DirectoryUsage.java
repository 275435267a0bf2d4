package io.tideline.log;

import io.tideline.log.disk.Disk;
import io.tideline.model.PartitionName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;

/**
 * What one log directory holds.
 *
 * @param space absent if the directory is offline
 * @param logBytes the size of each log's batches
 */
public record DirectoryUsage(
        Path path, Optional<Disk.Space> space, boolean hasRoom, Map<PartitionName, Long> logBytes) {
    static DirectoryUsage of(LogDirectory directory) {
        if (directory.isOnline()) {
            try {
                Map<PartitionName, Long> logBytes = new LinkedHashMap<>();
                directory.logs.forEach((name, log) -> logBytes.put(name, log.sizeInBytes()));
                return new DirectoryUsage(
                        directory.path,
                        Optional.of(directory.disk.space(directory.path)),
                        directory.space.hasRoom(),
                        logBytes);
            } catch (IOException e) {
                directory.fail(e);
            }
        }
        return new DirectoryUsage(directory.path, Optional.empty(), false, Map.of());
    }
}
