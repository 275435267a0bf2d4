package io.tideline.log.txn;

import io.tideline.log.config.BrokerClock;
import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.FileKind;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.format.SnapshotEntry;
import io.tideline.log.producer.ProducerStateManager;
import java.io.IOException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.function.LongPredicate;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A log's producer state snapshots, the {@code .snapshot} files. One is written only when the batches, indexes and
 * epochs below its offset are durable, so recovery starts to read at the newest. Every method but {@link #take},
 * {@link #peek} and {@link #hasStaleRange} needs the maintenance lock.
 */
public final class ProducerSnapshots {
    private static final Logger LOG = LoggerFactory.getLogger(ProducerSnapshots.class);
    /** If more snapshots wait for the disk, the oldest are skipped. That only lengthens a replay. */
    private static final int MAX_WAITING = 64;

    /** Beyond this many entries in all, only the newest snapshot waits, so a large state is held once at most. */
    private static final int MAX_WAITING_ENTRIES = 16_384;

    private final LogFolder folder;
    private final BrokerClock clock;
    private final ProducerStateManager producers;
    private final NavigableSet<Long> stored = new TreeSet<>();
    private final NavigableMap<Long, List<SnapshotEntry>> waiting = new ConcurrentSkipListMap<>();
    private long highestUnsyncedDeletion = -1;

    /** The range of dropped producers in the snapshot that was last written or restored. */
    private volatile List<SnapshotEntry> newestRange = List.of();

    public ProducerSnapshots(LogFolder folder, BrokerClock clock, ProducerStateManager producers) {
        this.producers = producers;
        this.folder = folder;
        this.clock = clock;
    }

    /** Lists the stored snapshots. Returns the offset of the newest, or 0. */
    public long load() throws IOException {
        stored.addAll(folder.offsetsOf(FileKind.SNAPSHOT, FileSuffix.LIVE));
        return stored.isEmpty() ? 0 : stored.last();
    }

    public boolean hasOneAt(long offset) {
        return stored.contains(offset);
    }

    /** Keeps the present producer state in memory, for {@link #writeUpTo}. */
    public void take(long offset) {
        waiting.put(offset, producers.snapshot());
        while (waiting.size() > MAX_WAITING || (waiting.size() > 1 && waitingEntries() > MAX_WAITING_ENTRIES)) {
            waiting.pollFirstEntry();
        }
    }

    private long waitingEntries() {
        return waiting.values().stream().mapToLong(List::size).sum();
    }

    /** @param worthKeeping says whether the previous snapshot, at the given offset, is still needed */
    public void writeUpTo(long offset, LongPredicate worthKeeping) throws IOException {
        for (Map.Entry<Long, List<SnapshotEntry>> next :
                waiting.headMap(offset, true).entrySet()) {
            folder.disk().replace(folder.file(FileKind.SNAPSHOT, next.getKey()), SnapshotEntry.format(next.getValue()));
            waiting.remove(next.getKey());
            stored.add(next.getKey());
            newestRange = next.getValue().stream()
                    .limit(2)
                    .filter(SnapshotEntry::isEndOfDroppedRange)
                    .toList();
            Long previous = stored.lower(next.getKey());
            if (previous != null && !worthKeeping.test(previous)) {
                delete(List.of(previous));
            }
        }
    }

    /** Whether a restart would refuse producers whose window has ended. */
    public boolean hasStaleRange() {
        List<SnapshotEntry> written = newestRange;
        List<SnapshotEntry> present = producers.droppedRange();
        return !written.isEmpty()
                && (present.isEmpty()
                        || present.get(0).producerId() > written.get(0).producerId()
                        || present.get(1).producerId() < written.get(1).producerId());
    }

    /** Writes the newest snapshot again with the present range of dropped producers, if its own is stale. */
    public void refreshRange() throws IOException {
        if (!hasStaleRange()) {
            return;
        }
        List<SnapshotEntry> range = producers.droppedRange();
        if (!stored.isEmpty()) {
            Path file = folder.file(FileKind.SNAPSHOT, stored.last());
            try {
                List<SnapshotEntry> entries =
                        SnapshotEntry.parse(file, folder.disk().readAll(file));
                entries.removeIf(SnapshotEntry::isEndOfDroppedRange);
                entries.addAll(0, range);
                folder.disk().replace(file, SnapshotEntry.format(entries));
            } catch (CorruptLogException | NoSuchFileException e) {
                LOG.warn("A producer snapshot will be rebuilt from the log when it is needed: {}", e.getMessage());
            }
        }
        newestRange = range;
    }

    /** Restores the newest valid snapshot within these offsets, or an empty state. Returns its offset. */
    public long restore(long minOffset, long maxOffset) throws IOException {
        for (Long offset = stored.floor(maxOffset);
                offset != null && offset >= minOffset;
                offset = stored.lower(offset)) {
            if (read(offset, producers)) {
                newestRange = producers.droppedRange();
                return offset;
            }
            delete(List.of(offset));
        }
        producers.clear(minOffset);
        return minOffset;
    }

    /** As {@link #restore}, but loads into {@code target} and changes no file. */
    long peek(ProducerStateManager target, long minOffset, long maxOffset) throws IOException {
        for (long offset : folder.offsetsOf(FileKind.SNAPSHOT, FileSuffix.LIVE)
                .headSet(maxOffset, true)
                .tailSet(Math.min(minOffset, maxOffset), true)
                .descendingSet()) {
            if (read(offset, target)) {
                return offset;
            }
        }
        target.clear(minOffset);
        return minOffset;
    }

    /** Deletes the snapshots above the offset. No power loss can bring one back, even one that was deleted earlier. */
    public void deleteAbove(long offset) throws IOException {
        waiting.tailMap(offset, false).clear();
        delete(stored.tailSet(offset, false));
        if (highestUnsyncedDeletion > offset) {
            folder.sync();
            highestUnsyncedDeletion = -1;
        }
    }

    /** Deletes the snapshots strictly between two offsets. Syncs nothing. */
    public void deleteBetween(long low, long high) throws IOException {
        delete(stored.subSet(low, false, high, false));
    }

    private boolean read(long offset, ProducerStateManager target) throws IOException {
        Path file = folder.file(FileKind.SNAPSHOT, offset);
        try {
            target.restore(SnapshotEntry.parse(file, folder.disk().readAll(file)), offset, clock.millis());
            return true;
        } catch (CorruptLogException | NoSuchFileException e) {
            LOG.warn("Rebuilding a producer snapshot from the log: {}", e.getMessage());
            return false;
        }
    }

    private void delete(Collection<Long> offsets) throws IOException {
        for (long offset : List.copyOf(offsets)) {
            folder.disk().delete(folder.file(FileKind.SNAPSHOT, offset));
            stored.remove(offset);
            highestUnsyncedDeletion = Math.max(highestUnsyncedDeletion, offset);
        }
    }
}
