package io.tideline.log.manager;

import io.tideline.log.Log;
import io.tideline.log.LogContext;
import io.tideline.log.cleaner.LogCleaner;
import io.tideline.log.cleaner.LogCompactor;
import io.tideline.log.cleaner.LogScrub;
import io.tideline.log.cleaner.Scrubber;
import io.tideline.log.config.LogConfig;
import io.tideline.log.directory.CleanShutdownFile;
import io.tideline.log.directory.LogDirectory;
import io.tideline.log.directory.WrongDirectoryException;
import io.tideline.log.disk.Disk;
import io.tideline.log.producer.ProducerMemory;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.model.TopicNames;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.Executor;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The manager of all the logs of one broker, across its {@code log.dirs}. Thread-safe; any method that throws
 * {@link IOException} waits for the disk. A directory that fails takes only its own logs offline (KIP-112).
 */
public final class LogManager {
    private static final Logger LOG = LoggerFactory.getLogger(LogManager.class);

    private final LogDirectories directories;
    private final Map<LogDirectory, DirectoryLogs> logsByDirectory = new LinkedHashMap<>();
    private final ProducerMemory producerMemory;

    private volatile OptionalLong cleanBrokerEpoch = OptionalLong.empty();

    private LogManager(LogDirectories directories, LogContext context) {
        this.producerMemory = context.producers();
        directories.all().forEach(directory -> logsByDirectory.put(directory, new DirectoryLogs(directory, context)));
        this.directories = directories;
    }

    /**
     * Locks the directories, creating any that are missing, and recovers every log in them.
     *
     * @throws WrongDirectoryException if one is locked, Kafka's, another broker's, or of a newer format
     * @throws IOException if none of them works
     */
    public static LogManager open(Disk disk, List<Path> dirs, int brokerId, LogContext context) throws IOException {
        var manager = new LogManager(new LogDirectories(disk, dirs, context.clock()), context);
        try {
            manager.directories.claim(brokerId);
            manager.recover();
        } catch (IOException | RuntimeException e) {
            manager.release().forEach(e::addSuppressed);
            throw e;
        }
        return manager;
    }

    /** The broker epoch of the last clean shutdown, if the logs still hold everything that they held then. */
    public OptionalLong cleanBrokerEpoch() {
        return cleanBrokerEpoch;
    }

    /** Reports on each directory. Blocks. */
    public List<DirectoryUsage> usage() {
        return directories.all().stream()
                .map(directory -> DirectoryUsage.of(directory, logsIn(directory).all()))
                .toList();
    }

    public LogDirectories directories() {
        return directories;
    }

    public ProducerMemory producerMemory() {
        return producerMemory;
    }

    /** The topic id of each stored log, including the logs that have gone offline. */
    public Map<PartitionName, TopicId> stored() {
        Map<PartitionName, TopicId> stored = new TreeMap<>(LogDirectory.NAME_ORDER);
        logsByDirectory
                .values()
                .forEach(logs -> logs.all().forEach(log -> stored.putIfAbsent(log.name(), log.topicId())));
        return stored;
    }

    /**
     * Opens or creates the partition's log. A log of the same name is set aside if it has another topic id, or if a
     * shortage stopped its removal after closing it.
     */
    public synchronized Log open(PartitionName name, TopicId topicId, LogConfig config) throws IOException {
        directories.checkOpen();
        TopicNames.check(name.topic());
        for (LogDirectory directory : directories.all()) {
            Log other = logsIn(directory).find(name).orElse(null);
            if (other != null
                    && (!other.topicId().equals(topicId)
                            || (directory.isOnline() && !other.lifecycle().isOpen()))) {
                setAside(other);
            }
        }
        Optional<Log> found = find(name);
        Log log = found.isPresent() ? found.get() : logsIn(emptiestDirectory()).create(name, topicId);
        log.lifecycle().checkOpen();
        log.reconfigure(config);
        return log;
    }

    /**
     * Deletes the partition's log, if there is one. The thread that writes to it, its {@linkplain Log owner}, must have
     * stopped doing so. {@link #purge} frees the space later.
     */
    public void delete(PartitionName name) throws IOException {
        deleteAll(List.of(name));
    }

    /** As {@link #delete}, with one fsync for each directory. After an exception, {@link #find} shows which logs remain. */
    public synchronized void deleteAll(Collection<PartitionName> names) throws IOException {
        directories.checkOpen();
        Map<DirectoryLogs, List<Log>> byHolder = names.stream()
                .flatMap(name -> find(name).stream())
                .collect(Collectors.groupingBy(this::holderOf, LinkedHashMap::new, Collectors.toList()));
        IOException failure = null;
        for (var held : byHolder.entrySet()) {
            try {
                held.getKey().delete(held.getValue());
            } catch (IOException e) {
                if (failure != null) {
                    e.addSuppressed(failure);
                }
                failure = e;
            }
        }
        if (failure != null) {
            throw failure;
        }
    }

    /** Removes the files of the logs that have been deleted. */
    public void purge() throws IOException {
        directories.onEach(directory -> directory.disk().withReservedDescriptors(logsIn(directory)::purge));
    }

    /** Like {@link #delete}, but leaves the files for an operator, in a folder whose name ends in {@code -stray}. */
    public synchronized void setAside(PartitionName name) throws IOException {
        directories.checkOpen();
        Optional<Log> log = find(name);
        if (log.isPresent()) {
            setAside(log.get());
        }
    }

    /**
     * Call every few seconds. Writes the checkpoints that have changed, notices a directory that is full, has room again
     * or is gone, closes idle files, expires producers and schedules deletions.
     *
     * @throws IOException if no directory works any more
     */
    public void checkpoint() throws IOException {
        directories.unlessClosed(() -> {
            for (LogDirectory directory : directories.online()) {
                try {
                    logsIn(directory).sweep();
                } catch (IOException e) {
                    directory.failUnlessFull(e);
                    LOG.warn("Could not checkpoint {}: {}", directory.path(), e.toString());
                }
            }
            producerMemory().sweep();
            directories.checkAnyOnline();
        });
    }

    /**
     * Flushes and closes every log, whose owner threads must be idle. If all are intact and there is an epoch, the next
     * start finds it in {@link #cleanBrokerEpoch}.
     */
    public void close(OptionalLong brokerEpoch) throws IOException {
        close(brokerEpoch, Runnable::run);
    }

    /** As {@link #close(OptionalLong)}, but closes logs in parallel on {@code helpers}, whose tasks block. */
    public synchronized void close(OptionalLong brokerEpoch, Executor helpers) throws IOException {
        if (!directories.close()) {
            return;
        }
        try {
            directories.onEach(directory -> {
                ParallelLogCloser.closeAll(logsIn(directory).all(), helpers);
                directory.checkpoint();
            });
            boolean whole = !directories.hasOfflineDirectory()
                    && logs().stream().allMatch(log -> log.corruption().isEmpty());
            if (whole && brokerEpoch.isPresent()) {
                var marker = new CleanShutdownFile(brokerEpoch.getAsLong(), directories.directoryId());
                directories.onEach(directory -> marker.write(directory.disk(), directory.path()));
            }
        } finally {
            release().forEach(e -> LOG.warn("Could not release a log directory", e));
        }
    }

    /** Closes the files and frees the directories, as the end of a killed process does. It writes and syncs nothing. */
    public synchronized void abandon() {
        if (directories.close()) {
            release().forEach(e -> LOG.warn("Could not release a log directory", e));
        }
    }

    /** The compactors of the online logs, for a {@link LogCleaner}. */
    public List<LogCompactor> compactors() {
        return logs().stream().map(log -> log.lifecycle().compactor()).toList();
    }

    /** A new scrub of each online log, for a {@link Scrubber}. */
    public List<LogScrub> newScrubs() {
        return logs().stream().map(log -> log.lifecycle().newScrub()).toList();
    }

    private DirectoryLogs logsIn(LogDirectory directory) {
        return Objects.requireNonNull(logsByDirectory.get(directory));
    }

    private DirectoryLogs holderOf(Log log) {
        return logsByDirectory.values().stream()
                .filter(logs -> logs.find(log.name()).filter(log::equals).isPresent())
                .findFirst()
                .orElseThrow();
    }

    /** The logs of the online directories. */
    private List<Log> logs() {
        return directories.online().stream()
                .flatMap(directory -> logsIn(directory).all().stream())
                .toList();
    }

    private void recover() throws IOException {
        Set<Optional<CleanShutdownFile>> markers = new HashSet<>();
        directories.onEach(directory -> markers.add(logsIn(directory).recover()));
        boolean whole = !directories.hasOfflineDirectory();
        for (LogDirectory directory : directories.all()) {
            if (!directory.isOnline()) {
                logsIn(directory).release();
                logsIn(directory).clear();
            }
        }
        whole &= !setAsideDuplicates();
        // A folder that an operator moved to another directory is not missing.
        directories.forgetMissing(stored()::containsKey);
        if (whole && markers.size() == 1) {
            cleanBrokerEpoch = markers.stream()
                    .flatMap(Optional::stream)
                    .filter(marker -> marker.directories().equals(directories.directoryId()))
                    .mapToLong(CleanShutdownFile::brokerEpoch)
                    .findFirst();
        }
    }

    /** A partition that was fetched again while its directory was offline is there twice when that comes back. */
    private boolean setAsideDuplicates() throws IOException {
        Comparator<Log> progress =
                Comparator.<Log>comparingInt(log -> log.lastEpoch().orElse(-1)).thenComparingLong(Log::endOffset);
        // Epochs of two topics with one name cannot be compared. Only the cluster knows which topic is current.
        Map<Map.Entry<PartitionName, TopicId>, Log> furthest = new HashMap<>();
        List<Log> all = logs();
        for (Log log : all.stream().sorted(progress.reversed()).toList()) {
            if (furthest.putIfAbsent(Map.entry(log.name(), log.topicId()), log) != null) {
                setAside(log);
            }
        }
        return all.stream().map(Log::name).distinct().count() < all.size();
    }

    private void setAside(Log log) throws IOException {
        Path moved = holderOf(log).moveAway(log, LogDirectory.STRAY);
        LOG.warn("Moved {} (topic id {}) to {}. Delete it if nobody needs it", log.name(), log.topicId(), moved);
    }

    public Optional<Log> find(PartitionName name) {
        return directories.all().stream()
                .flatMap(directory -> logsIn(directory).find(name).stream())
                .findFirst();
    }

    private LogDirectory emptiestDirectory() throws IOException {
        directories.checkAnyOnline();
        return directories.online().stream()
                .min(Comparator.<LogDirectory, Boolean>comparing(directory -> !directory.hasRoom())
                        .thenComparingInt(directory -> logsIn(directory).all().size()))
                .orElse(directories.all().get(0));
    }

    private List<IOException> release() {
        List<IOException> faults = new ArrayList<>();
        for (LogDirectory directory : directories.all()) {
            try {
                logsIn(directory).release();
            } catch (IOException e) {
                faults.add(e);
            }
        }
        return faults;
    }
}
