package io.tideline.log.state;

import io.tideline.log.format.CorruptLogException;
import io.tideline.log.format.EpochStart;
import io.tideline.log.format.LogFolder;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.OptionalLong;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The start offset of each leader epoch in a log (KIP-101). Only an appended batch adds an entry, so the checkpoint
 * file can wait for the next flush, and recovery rebuilds the rest. Thread-safe.
 */
public final class LeaderEpochCache {
    private static final Logger LOG = LoggerFactory.getLogger(LeaderEpochCache.class);

    private final LogFolder folder;
    private volatile List<EpochStart> entries = List.of();
    /** The entries that the checkpoint file holds. Guarded by the maintenance lock. */
    private List<EpochStart> saved = List.of();

    public LeaderEpochCache(LogFolder folder) {
        this.folder = folder;
    }

    /** Returns false if the checkpoint file is missing, corrupt or empty. */
    public boolean load() throws IOException {
        if (folder.disk().exists(folder.epochFile())) {
            try {
                saved = EpochStart.parse(folder.epochFile(), folder.disk().readText(folder.epochFile()));
            } catch (CorruptLogException e) {
                LOG.warn("{}. Rebuilding it from the log", e.getMessage());
                folder.disk().delete(folder.epochFile());
            }
        }
        List<EpochStart> withRecords = new ArrayList<>();
        for (int i = 0; i < saved.size(); i++) {
            if (i + 1 == saved.size()
                    || saved.get(i).startOffset() < saved.get(i + 1).startOffset()) {
                withRecords.add(saved.get(i));
            }
        }
        entries = List.copyOf(withRecords);
        return !entries.isEmpty();
    }

    public void save() throws IOException {
        List<EpochStart> now = entries;
        if (!now.equals(saved)) {
            folder.disk().replace(folder.epochFile(), EpochStart.format(now));
            saved = now;
        }
    }

    public OptionalInt last() {
        List<EpochStart> now = entries;
        return now.isEmpty()
                ? OptionalInt.empty()
                : OptionalInt.of(now.get(now.size() - 1).epoch());
    }

    public OptionalLong firstOffset() {
        List<EpochStart> now = entries;
        return now.isEmpty() ? OptionalLong.empty() : OptionalLong.of(now.get(0).startOffset());
    }

    /** Whether a batch of this epoch may come next. */
    public boolean allows(int epoch) {
        return epoch >= lastOrNone();
    }

    public synchronized void observe(BatchView batch) {
        if (batch.leaderEpoch() > lastOrNone()) {
            List<EpochStart> longer = new ArrayList<>(entries);
            longer.add(new EpochStart(batch.leaderEpoch(), batch.baseOffset()));
            entries = List.copyOf(longer);
        }
    }

    public Optional<EpochOffset> endOf(int epoch, long logEndOffset) {
        List<EpochStart> now = entries;
        long end = logEndOffset;
        for (int i = now.size() - 1; i >= 0; i--) {
            if (now.get(i).epoch() <= epoch) {
                return Optional.of(new EpochOffset(now.get(i).epoch(), end));
            }
            end = now.get(i).startOffset();
        }
        return Optional.empty();
    }

    public boolean startsIn(BatchView batch) {
        return entries.stream()
                .anyMatch(
                        entry -> entry.startOffset() >= batch.baseOffset() && entry.startOffset() < batch.endOffset());
    }

    public OptionalInt at(long offset) {
        List<EpochStart> now = entries;
        for (int i = now.size() - 1; i >= 0; i--) {
            if (now.get(i).startOffset() <= offset) {
                return OptionalInt.of(now.get(i).epoch());
            }
        }
        return OptionalInt.empty();
    }

    /** Whether the batch names another epoch than the one that wrote its offsets. No checksum covers that field. */
    public boolean contradicts(BatchView batch) {
        return at(batch.baseOffset()).orElse(batch.leaderEpoch()) != batch.leaderEpoch();
    }

    public synchronized void dropFrom(long offset) {
        entries = entries.stream().filter(entry -> entry.startOffset() < offset).toList();
    }

    /** Drops old epochs, but keeps that of the record just below the offset: a follower that ends there asks for it. */
    public synchronized void dropBelow(long offset) {
        List<EpochStart> now = entries;
        int first = 0;
        while (first + 1 < now.size() && now.get(first + 1).startOffset() < offset) {
            first++;
        }
        entries = List.copyOf(now.subList(first, now.size()));
    }

    private int lastOrNone() {
        List<EpochStart> now = entries;
        return now.isEmpty() ? -1 : now.get(now.size() - 1).epoch();
    }
}
