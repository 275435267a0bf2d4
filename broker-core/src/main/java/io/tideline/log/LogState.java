package io.tideline.log;

import io.tideline.log.format.LogFolder;
import io.tideline.log.producer.ProducerStateManager;
import io.tideline.log.segment.LogSegment;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.model.TopicNames;
import io.tideline.thread.LoopThreads;
import java.io.IOException;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;

/** What the parts of one {@link Log} share. */
final class LogState {
    interface Work {
        void run() throws IOException;
    }

    final PartitionName name;
    final TopicId topicId;
    final LogDirectory directory;
    final LogFolder folder;
    final LogHealth health;
    final ProducerSnapshots snapshots;
    final LeaderEpochCache epochs;
    final LogOffsets offsets = new LogOffsets();
    final LogSegments segments = new LogSegments();
    final RecentBatches recent;
    final ProducerStateManager producers;
    final AbortIndex aborts = new AbortIndex(this);
    final SegmentAges ages = new SegmentAges(this);
    final WriteBacklog backlog = new WriteBacklog(this);
    final CleanerState cleanerNotes = new CleanerState();
    /** Held by whatever syncs, cuts, replaces or deletes files. Appends and reads never wait for it. */
    final Lock maintenance = new ReentrantLock();

    volatile LogConfig config = LogConfig.DEFAULT;

    LogState(PartitionName name, TopicId topicId, LogDirectory directory) {
        this.name = name;
        this.topicId = topicId;
        this.directory = directory;
        this.recent = new RecentBatches(directory.context.pageCache());
        this.producers = ProducerStateManager.open(directory.context.producers(), !TopicNames.isInternal(name.topic()));
        this.folder = directory.folderOf(name);
        this.health = new LogHealth(name, directory);
        this.snapshots = new ProducerSnapshots(folder, directory.context.clock());
        this.epochs = new LeaderEpochCache(folder);
    }

    BrokerClock clock() {
        return directory.context.clock();
    }

    /** The time to stamp with. */
    long nowMs() {
        return clock().millis();
    }

    long lastStableOffset() {
        // The watermark is read first: a transaction that begins after that lies above it.
        long committed = offsets.highWatermark;
        return Math.max(offsets.start, Math.min(committed, producers.firstUnstableOffset()));
    }

    /** Waits out a truncation that is under way, which has begun its era before it has finished changing the files. */
    TruncationGeneration steadyGeneration() {
        LoopThreads.checkMayBlock("wait for the maintenance of a log");
        maintenance.lock();
        try {
            return segments.generation();
        } finally {
            maintenance.unlock();
        }
    }

    /** Runs work that a full disk may stop at any point, to be done again later. Any other fault fails the directory. */
    void maintain(Work work) throws IOException {
        LoopThreads.checkMayBlock("wait for the maintenance of a log");
        maintenance.lock();
        try {
            health.checkOpen();
            work.run();
        } catch (IOException e) {
            health.failUnlessFull(e);
            throw e;
        } finally {
            maintenance.unlock();
        }
    }

    /** Runs work that leaves memory and disk at odds if it stops halfway, so that only a restart can go on from there. */
    void maintainOrFail(Work work) throws IOException {
        maintain(() -> {
            try {
                directory.disk.withReservedDescriptors(work::run);
            } catch (IOException e) {
                health.fail(e);
                throw e;
            }
        });
    }

    /** Waits for maintenance and lookups to end, refuses any more, and lets go of the files. Syncs nothing. */
    void close() throws IOException {
        LoopThreads.checkMayBlock("close a log");
        maintenance.lock();
        try {
            health.close();
            producers.close();
            backlog.discard();
            segments.exclusively(() -> segments.all().forEach(LogSegment::retire));
        } finally {
            maintenance.unlock();
        }
    }
}
