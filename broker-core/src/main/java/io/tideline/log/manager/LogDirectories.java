package io.tideline.log.manager;

import static java.util.stream.Collectors.joining;

import io.tideline.log.config.BrokerClock;
import io.tideline.log.directory.BrokerRuns;
import io.tideline.log.directory.DirectoryIdentity;
import io.tideline.log.directory.DirectoryOwnership;
import io.tideline.log.directory.LogDirectory;
import io.tideline.log.directory.SetAsideFolder;
import io.tideline.log.directory.StorageListener;
import io.tideline.log.directory.WrongDirectoryException;
import io.tideline.log.disk.Disk;
import io.tideline.model.PartitionName;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The entries of a broker's {@code log.dirs}, apart from the logs in them: whose they are, which are online, and the files
 * that each holds for the broker. Thread-safe; any method that throws {@link IOException} waits for the disk.
 */
public final class LogDirectories {
    private static final Logger LOG = LoggerFactory.getLogger(LogDirectories.class);

    interface DirectoryWork {
        void run(LogDirectory directory) throws IOException;
    }

    private final List<LogDirectory> directories;

    /** This lock keeps background work from writing into a directory that has been unlocked. */
    private final Object closing = new Object();

    private volatile boolean closed;

    LogDirectories(Disk disk, List<Path> dirs, BrokerClock clock) throws WrongDirectoryException {
        List<Path> paths =
                dirs.stream().map(dir -> dir.toAbsolutePath().normalize()).toList();
        if (paths.isEmpty() || Set.copyOf(paths).size() < paths.size()) {
            throw new WrongDirectoryException("log.dirs must name each of its directories once, but is " + dirs + ".");
        }
        directories =
                paths.stream().map(path -> new LogDirectory(disk, path, clock)).toList();
    }

    /** Empty until the broker has joined a cluster. */
    public Optional<String> clusterId() {
        return directories.stream()
                .flatMap(directory -> directory.identity().flatMap(DirectoryIdentity::clusterId).stream())
                .findFirst();
    }

    /** @throws WrongDirectoryException if a directory belongs to another cluster */
    public synchronized void joinCluster(String clusterId) throws IOException {
        for (LogDirectory directory : directories) {
            String owner =
                    directory.identity().flatMap(DirectoryIdentity::clusterId).orElse(clusterId);
            if (!owner.equals(clusterId)) {
                throw new WrongDirectoryException("""
                        The log directory %s belongs to cluster %s, not to cluster %s. Nothing was changed. Correct \
                        zookeeper.connect or log.dirs.""".formatted(directory.path(), owner, clusterId));
            }
        }
        onEach(directory -> {
            DirectoryIdentity identity = directory.identity().orElseThrow();
            if (identity.clusterId().isEmpty()) {
                directory.writeIdentity(identity.inCluster(clusterId));
            }
        });
    }

    /** The id of this set of directories. It changes when one is added, removed, wiped or unreadable. */
    public String directoryId() {
        return directoryIds().stream().sorted().collect(joining(","));
    }

    public Set<String> directoryIds() {
        return directories.stream()
                .flatMap(directory -> directory.identity().stream())
                .map(DirectoryIdentity::directoryId)
                .collect(Collectors.toSet());
    }

    /**
     * Records a run of the broker in each directory, before it registers.
     *
     * @return the ids of the directories that have recorded it, in the form of {@link #directoryId}
     */
    public synchronized String beginRun(String incarnation, Optional<BrokerRuns.LastRun> last) throws IOException {
        Set<String> ids = new TreeSet<>();
        for (LogDirectory directory : online()) {
            try {
                directory.guard(() -> BrokerRuns.record(directory, incarnation, last));
                ids.add(directory.identity().orElseThrow().directoryId());
            } catch (IOException e) {
                LOG.warn("Could not record this run in {}: {}", directory.path(), e.toString());
            }
        }
        checkAnyOnline();
        return String.join(",", ids);
    }

    /** Whether a directory had flushed records of this partition, and lost its log without the broker deleting it. */
    public boolean isMissing(PartitionName name) {
        return directories.stream().anyMatch(directory -> directory.isMissing(name));
    }

    /** Stops counting these logs as missing. */
    public void forgetMissing(Predicate<PartitionName> unwanted) {
        directories.forEach(directory -> directory.forgetMissing(unwanted));
    }

    /** Replaces the listener. Earlier events are not replayed, so ask each log for its state as it is opened. */
    public void listen(StorageListener listener) {
        directories.forEach(directory -> directory.listen(listener));
    }

    /** Marks every set-aside folder as seen by an operator, so that {@link LogManager#usage} no longer lists it. */
    public void clearSetAside() throws IOException {
        for (LogDirectory directory : online()) {
            for (SetAsideFolder folder : SetAsideFolder.unclearedIn(directory.disk(), directory.path())) {
                folder.clear(directory.disk());
            }
        }
    }

    /** The text of a file of the caller's own, from each online directory that has it. */
    public Map<Path, String> readFromEachDirectory(String fileName) throws IOException {
        Map<Path, String> texts = new TreeMap<>();
        onEach(directory -> {
            Path file = directory.path().resolve(fileName);
            if (directory.disk().exists(file)) {
                texts.put(file, directory.disk().readText(file));
            }
        });
        return texts;
    }

    /** Durably replaces a file of the caller's own in each directory that can take it. Only the broker's user can read it.
     *
     * @throws IOException if no directory took it
     */
    public void writeToEachDirectory(String fileName, String text) throws IOException {
        synchronized (closing) {
            checkOpen();
            List<IOException> faults = new ArrayList<>();
            for (LogDirectory directory : directories) {
                try {
                    directory.guard(() ->
                            directory.disk().replacePrivately(directory.path().resolve(fileName), text));
                } catch (IOException e) {
                    faults.add(e);
                }
            }
            if (faults.size() == directories.size()) {
                throw faults.get(0);
            }
            faults.forEach(fault -> LOG.debug("One directory did not take {}", fileName, fault));
        }
    }

    public boolean hasOfflineDirectory() {
        return online().size() < directories.size();
    }

    /** For each directory, a task that returns once its disk has answered a one-byte write and fsync. */
    public List<Consumer<Runnable>> probes() {
        return directories.stream()
                .<Consumer<Runnable>>map(directory -> directory::probe)
                .toList();
    }

    /** Runs work on each online directory. One that fails goes offline. A lack of space or descriptors is thrown instead. */
    void onEach(DirectoryWork work) throws IOException {
        IOException shortage = null;
        for (LogDirectory directory : online()) {
            try {
                work.run(directory);
            } catch (WrongDirectoryException e) {
                throw e;
            } catch (IOException e) {
                directory.failUnlessFull(e);
                if (directory.isOnline()) {
                    shortage =
                            new IOException("Could not write to %s: %s".formatted(directory.path(), e.getMessage()), e);
                }
            }
        }
        checkAnyOnline();
        if (shortage != null) {
            throw shortage;
        }
    }

    List<LogDirectory> online() {
        return directories.stream().filter(LogDirectory::isOnline).toList();
    }

    void checkAnyOnline() throws IOException {
        if (online().isEmpty()) {
            directories.get(0).checkOnline();
        }
    }

    void checkOpen() throws IOException {
        if (closed) {
            throw new IOException("The broker's logs are closed");
        }
    }

    /** Locks the directories, creating any that are missing, once it is known that none is someone else's. */
    void claim(int brokerId) throws IOException {
        onEach(directory -> DirectoryOwnership.check(directory.disk(), directory.path(), brokerId));
        onEach(directory -> directory.claim(brokerId));
        Optional<String> cluster = clusterId();
        if (cluster.isPresent()) {
            joinCluster(cluster.get());
        }
    }

    List<LogDirectory> all() {
        return directories;
    }

    void unlessClosed(Disk.Work work) throws IOException {
        synchronized (closing) {
            if (!closed) {
                work.run();
            }
        }
    }

    /** Waits for background work, and lets no more begin. Returns false if that was done before. */
    boolean close() {
        synchronized (closing) {
            boolean wasOpen = !closed;
            closed = true;
            return wasOpen;
        }
    }
}
