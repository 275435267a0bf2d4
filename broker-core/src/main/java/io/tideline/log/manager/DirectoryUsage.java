package io.tideline.log.manager;

import io.tideline.log.Log;
import io.tideline.log.directory.LogDirectory;
import io.tideline.log.directory.SetAsideFolder;
import io.tideline.log.disk.Disk;
import io.tideline.model.PartitionName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A report of what one log directory holds, as DescribeLogDirs needs it.
 *
 * @param space absent if the directory is offline
 * @param logBytes the size of each log's batches
 * @param setAside the folders that no operator has cleared
 */
public record DirectoryUsage(
        Path path,
        Optional<Disk.Space> space,
        boolean hasRoom,
        Map<PartitionName, Long> logBytes,
        List<SetAsideFolder> setAside) {
    static DirectoryUsage of(LogDirectory directory, Collection<Log> logs) {
        if (directory.isOnline()) {
            try {
                Map<PartitionName, Long> logBytes = new LinkedHashMap<>();
                logs.forEach(log -> logBytes.put(log.name(), log.sizeInBytes()));
                return new DirectoryUsage(
                        directory.path(),
                        Optional.of(directory.disk().space(directory.path())),
                        directory.hasRoom(),
                        logBytes,
                        SetAsideFolder.unclearedIn(directory.disk(), directory.path()));
            } catch (IOException e) {
                directory.failUnlessFull(e);
            }
        }
        return new DirectoryUsage(directory.path(), Optional.empty(), false, Map.of(), List.of());
    }
}
