package io.tideline.log.directory;

import io.tideline.log.disk.Disk;
import io.tideline.log.format.LogFolder;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Optional;
import java.util.UUID;

/** The checks that a log directory's files are this broker's to change. They only read. */
public final class DirectoryOwnership {
    /** Kafka writes this file into each of its log directories, and Tideline never does. */
    private static final String KAFKA_IDENTITY = "meta.properties";

    private DirectoryOwnership() {}

    /**
     * Returns the directory's identity, or empty if it is missing or no broker has used it.
     *
     * @throws WrongDirectoryException if it is Kafka's or another broker's, or holds partitions of an unknown owner
     */
    public static Optional<DirectoryIdentity> check(Disk disk, Path directory, int brokerId) throws IOException {
        if (!disk.exists(directory)) {
            return Optional.empty();
        }
        if (!disk.isDirectory(directory)) {
            throw new WrongDirectoryException("log.dirs names " + directory + ", which is not a directory.");
        }
        if (disk.exists(directory.resolve(KAFKA_IDENTITY))) {
            throw new WrongDirectoryException("""
                    The log directory %s belongs to Apache Kafka: it has a %s. Nothing was changed. Give log.dirs an \
                    empty directory, and copy the topics with a client. If Kafka no longer uses this directory and \
                    its partitions are this broker's, delete that file.""".formatted(directory, KAFKA_IDENTITY));
        }
        Optional<DirectoryIdentity> identity = DirectoryIdentity.read(disk, directory);
        if (identity.isEmpty()) {
            checkHoldsNoPartition(disk, directory, brokerId);
        } else if (identity.get().brokerId() != brokerId) {
            throw new WrongDirectoryException(
                    """
                    The log directory %s belongs to broker %d, but this is broker %d. Nothing was changed. Correct \
                    broker.id or log.dirs.""".formatted(directory, identity.get().brokerId(), brokerId));
        }
        return identity;
    }

    /** The name of the folder at this path, if any. It may be spelled otherwise on a case-insensitive file system. */
    public static Optional<String> existingNameOf(LogFolder folder) throws IOException {
        if (!folder.disk().exists(folder.path())) {
            return Optional.empty();
        }
        String wanted = String.valueOf(folder.path().getFileName());
        var entries = folder.disk().list(folder.parent());
        return entries.contains(wanted)
                ? Optional.of(wanted)
                : entries.stream().filter(wanted::equalsIgnoreCase).findFirst();
    }

    /** A broker writes its identity before its first partition, so partitions without one are someone else's. */
    private static void checkHoldsNoPartition(Disk disk, Path directory, int brokerId) throws IOException {
        for (String entry : disk.list(directory)) {
            boolean recoveryWouldChangeIt =
                    LogFolder.partitionNamed(entry).isPresent() || LogDirectory.isBeingDeleted(entry);
            if (recoveryWouldChangeIt && disk.isDirectory(directory.resolve(entry))) {
                throw new WrongDirectoryException(
                        """
                        The log directory %s holds the folder %s but no %s, so its files may be someone else's. \
                        Nothing was changed. Give log.dirs an empty directory. If the partitions are this broker's, \
                        restore that file, or write it with the three lines format.version=1, broker.id=%d and \
                        directory.id=%s""".formatted(directory, entry, DirectoryIdentity.FILE_NAME, brokerId, UUID.randomUUID()));
            }
        }
    }
}
