package io.tideline.log;

import io.tideline.log.cleaner.ExpiredSegments;
import io.tideline.log.cleaner.LogCompactor;
import io.tideline.log.cleaner.LogRetention;
import io.tideline.log.cleaner.LogScrub;
import io.tideline.log.cleaner.SegmentReplacer;
import io.tideline.log.config.BrokerClock;
import io.tideline.log.config.LogConfig;
import io.tideline.log.directory.FreeSpace;
import io.tideline.log.directory.LogCheckpoints;
import io.tideline.log.directory.LogDirectory;
import io.tideline.log.directory.SetAsideFolder;
import io.tideline.log.format.Corruption;
import io.tideline.log.format.FileSuffix;
import io.tideline.log.format.LogFolder;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.ProducerStateManager;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.read.LogReader;
import io.tideline.log.read.LogSlice;
import io.tideline.log.read.TimestampedOffset;
import io.tideline.log.recovery.LogRecovery;
import io.tideline.log.segment.LogOffsets;
import io.tideline.log.segment.LogSegment;
import io.tideline.log.segment.LogSegments;
import io.tideline.log.segment.RecentBatches;
import io.tideline.log.state.EpochOffset;
import io.tideline.log.state.LeaderEpochCache;
import io.tideline.log.state.LogHealth;
import io.tideline.log.state.MaintenanceLock;
import io.tideline.log.state.SegmentAges;
import io.tideline.log.state.StaleMarker;
import io.tideline.log.state.WriteBacklog;
import io.tideline.log.txn.AbortIndex;
import io.tideline.log.txn.ProducerSnapshots;
import io.tideline.log.txn.ProducerStateLoader;
import io.tideline.log.write.AppendInfo;
import io.tideline.log.write.LogFlusher;
import io.tideline.log.write.LogMaintenance;
import io.tideline.log.write.LogTruncation;
import io.tideline.log.write.LogWriter;
import io.tideline.log.write.SegmentRoller;
import io.tideline.log.write.TailSetAside;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.model.TopicNames;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * One partition's records on disk, like Kafka's {@code UnifiedLog}. It builds its parts and delegates to them.
 *
 * <p>A method marked <em>owner</em> may be called by one thread at a time, with a happens-before edge between one owner
 * and the next. All others are for any thread. One marked <em>manager</em> is for the log manager alone, and one marked
 * <em>blocks</em> waits for the disk. An {@link IOException} means that the log's directory has failed or that the log
 * was closed, unless the method says otherwise. A method that truncates or restarts the log also throws it, having
 * changed nothing, while the log {@link #isStuck}.
 */
public final class Log {
    private final PartitionName name;
    private final TopicId topicId;
    private final LogDirectory directory;
    private final LogFolder folder;
    private final BrokerClock clock;
    private final FreeSpace space;
    private final LogCheckpoints checkpoints;
    private final AtomicReference<LogConfig> currentConfig = new AtomicReference<>(LogConfig.DEFAULT);
    private final Supplier<LogConfig> config = currentConfig::get;
    private final MaintenanceLock maintenance;
    private final LogOffsets offsets;
    private final WriteBacklog backlog;
    private final LeaderEpochCache epochs;
    private final SegmentAges ages;
    private final ProducerSnapshots snapshots;
    private final AbortIndex aborts;
    private final ProducerStateLoader producerLoader;
    private final StaleMarker staleMarker;
    private final LogReader reader;
    private final LogFlusher flusher;
    private final LogRetention retention;
    private final LogMaintenance background;
    private final LogTruncation truncation;
    private final SegmentRoller roller;
    private final LogWriter writer;
    private final LogCompactor compactor;

    // These are not private, so that this package's tests can set up races and faults.
    final LogHealth health;
    final LogSegments segments = new LogSegments();
    final RecentBatches recent;
    final ProducerStateManager producers;
    final AtomicLong backlogBytes;

    private Log(PartitionName name, TopicId topicId, LogDirectory directory, LogContext context) {
        this.name = name;
        this.topicId = topicId;
        this.directory = directory;
        folder = directory.folderOf(name);
        clock = context.clock();
        space = directory.space();
        checkpoints = directory.checkpoints();
        backlogBytes = directory.backlogBytes();

        health = new LogHealth(name, directory);
        maintenance = new MaintenanceLock(directory.disk(), health);
        producers = ProducerStateManager.open(context.producers(), !TopicNames.isInternal(name.topic()));
        offsets = new LogOffsets(producers::firstUnstableOffset);
        recent = new RecentBatches(context.pageCache());
        backlog = new WriteBacklog(backlogBytes, health, offsets);
        epochs = new LeaderEpochCache(folder);
        ages = new SegmentAges(folder, config, clock, maintenance, offsets, segments, epochs);
        staleMarker = new StaleMarker(folder);
        snapshots = new ProducerSnapshots(folder, clock, producers);
        aborts = new AbortIndex(folder, health, segments, recent, producers, snapshots);
        producerLoader = new ProducerStateLoader(clock, health, offsets, segments, producers, snapshots);

        Executor executor = context.background();
        TailSetAside.Factory setAsides = TailSetAside.factory(name, topicId, directory, segments);
        var replacer =
                new SegmentReplacer(folder, config, space, health, maintenance, offsets, segments, snapshots, aborts);
        reader = new LogReader(health, offsets, segments, recent, backlog, epochs, aborts);
        flusher = new LogFlusher(folder, health, maintenance, offsets, segments, backlog, epochs, snapshots, aborts);
        retention = new LogRetention(
                folder, config, clock, space, health, maintenance, offsets, segments, epochs, ages, snapshots, aborts);
        background = new LogMaintenance(
                config,
                clock,
                executor,
                health,
                maintenance,
                offsets,
                segments,
                recent,
                ages,
                producers,
                aborts,
                flusher,
                retention);
        truncation = new LogTruncation(
                folder,
                config,
                checkpoints,
                health,
                maintenance,
                offsets,
                segments,
                recent,
                backlog,
                epochs,
                snapshots,
                aborts,
                producerLoader,
                setAsides,
                flusher);
        roller = new SegmentRoller(
                folder, config, health, offsets, segments, recent, backlog, ages, snapshots, background);
        writer = new LogWriter(
                config,
                clock,
                space,
                health,
                offsets,
                segments,
                recent,
                backlog,
                epochs,
                producers,
                aborts,
                roller,
                truncation,
                background);
        compactor = new LogCompactor(
                folder,
                config,
                clock,
                space,
                health,
                maintenance,
                offsets,
                segments,
                epochs,
                ages,
                producers,
                replacer);
    }

    /** Manager; blocks. Starts an empty log in a folder that was just created. Syncs nothing. */
    public static Log create(PartitionName name, TopicId topicId, LogDirectory directory, LogContext context)
            throws IOException {
        LogSegment first = LogSegment.create(directory.folderOf(name), 0, FileSuffix.LIVE);
        var log = new Log(name, topicId, directory, context);
        log.segments.add(first);
        directory.add(name, log.offsets);
        return log;
    }

    /** Manager; blocks. Opens a stored log. Call {@link #finishRecovery} once all logs of the directory are open. */
    public static Log recover(
            PartitionName name, TopicId topicId, LogDirectory directory, LogContext context, boolean stoppedCleanly)
            throws IOException {
        var log = new Log(name, topicId, directory, context);
        try {
            log.load(stoppedCleanly);
        } catch (IOException | RuntimeException e) {
            // Nothing else would close this log, and it holds a share of the producers' memory.
            log.close();
            throw e;
        }
        directory.add(name, log.offsets);
        return log;
    }

    public PartitionName name() {
        return name;
    }

    public TopicId topicId() {
        return topicId;
    }

    /** The id of the log directory that holds it. */
    public String directoryId() {
        return directory.identity().orElseThrow().directoryId();
    }

    public LogConfig config() {
        return config.get();
    }

    public void reconfigure(LogConfig config) {
        currentConfig.set(config);
    }

    public long startOffset() {
        return offsets.start;
    }

    public long endOffset() {
        return offsets.end;
    }

    /** Owner. Records below this offset survive a process crash. It trails the end until {@link #doDeferredWork}. */
    public long writtenOffset() {
        return Math.min(offsets.end, backlog.firstOffset());
    }

    /** Whether appends on an event loop have left work that would have blocked it. */
    public boolean hasDeferredWork() {
        return !backlog.isEmpty() || space.isCheckDue();
    }

    /**
     * Blocks. Does the deferred writes. If a shortage of space or descriptors stops it, appends fail until it succeeds.
     */
    public void doDeferredWork() throws IOException {
        backlog.drain();
        space.checkIfDue();
    }

    /** Whether {@link #doDeferredWork} was stopped, and has to be repeated. */
    public boolean isStuck() {
        return backlog.lastError() != null;
    }

    /** The error with which appends are refused while the log {@link #isStuck}. */
    public Optional<ApiException> shortage() {
        return Optional.ofNullable(backlog.lastError()).map(health::refusal);
    }

    /** Records below this offset survive a power loss. Kafka calls it the recovery point. */
    public long flushedOffset() {
        return offsets.flushed;
    }

    public long highWatermark() {
        return offsets.highWatermark;
    }

    /** Owner. The offset is clamped to the log's start and end. Retention and compaction stay below it. */
    public void setHighWatermark(long offset) {
        offsets.highWatermark = Math.max(startOffset(), Math.min(offset, endOffset()));
        producers.onCommitted(highWatermark());
    }

    /** The LSO: every transaction that starts below it has a marker below the high watermark. At least the start. */
    public long lastStableOffset() {
        return offsets.lastStable();
    }

    /** The producers that the log remembers, sorted by producer id. */
    public List<ActiveProducer> producers() {
        return producers.describeAll();
    }

    public Optional<ActiveProducer> producer(long producerId) {
        return producers.describe(producerId);
    }

    /** Owner. Takes note of a client's batch that was refused with an error on which the client sends it again. */
    public void noteRefusal(ByteBuffer batch) {
        BatchView header = BatchView.of(batch);
        if (header.hasProducer()) {
            producers.noteRefusal(header);
        }
    }

    public boolean knowsProducer(long producerId) {
        return producers.knows(producerId);
    }

    public boolean isInTransaction(long producerId, short producerEpoch) {
        return producers.isInTransaction(producerId, producerEpoch);
    }

    /** @throws ApiException with {@code STALE_PRODUCER_EPOCH} if the producer has written with a higher one */
    public void checkProducerEpoch(long producerId, short producerEpoch) {
        producers.checkEpoch(producerId, producerEpoch);
    }

    public long sizeInBytes() {
        return segments.sizeInBytes();
    }

    /** The epoch of the last batch that the log has held, even if retention has removed it. */
    public OptionalInt lastEpoch() {
        return epochs.last();
    }

    /** The leader epoch that wrote this offset. */
    public OptionalInt epochAt(long offset) {
        return epochs.at(offset);
    }

    /** The largest epoch up to this one that has records here, and where it ends. */
    public Optional<EpochOffset> endOfEpoch(int epoch) {
        return epochs.endOf(epoch, endOffset());
    }

    /**
     * Owner. Sets the batch's offset and leader epoch in place and stores it, unless it is a retry of a stored batch.
     *
     * @param batch exactly one batch that has been validated. Its position is not moved.
     * @throws ApiException with {@code OUT_OF_ORDER_SEQUENCE}, {@code STALE_PRODUCER_EPOCH}, or {@code STORAGE_FAILURE} if the
     *     disk is full or the log's end is damaged. Nothing was stored.
     */
    public AppendInfo appendAsLeader(ByteBuffer batch, int leaderEpoch) throws IOException {
        return writer.appendAsLeader(batch, leaderEpoch);
    }

    /**
     * Owner. Appends the commit or abort marker that ends a transaction.
     *
     * @return the marker as it was stored, or nothing if it was there already
     * @throws ApiException with {@code STALE_PRODUCER_EPOCH}, {@code NOT_COORDINATOR} or {@code STORAGE_FAILURE}. Nothing was stored.
     */
    public Optional<ByteBuffer> appendMarker(TransactionEnd end, int leaderEpoch) throws IOException {
        return writer.appendMarker(end, leaderEpoch);
    }

    /**
     * Owner. Stores a leader's batches as they are. They may leave gaps, and the first batch of an empty log may begin
     * below its start.
     *
     * @throws ApiException with {@code CORRUPT_BATCH}, having stored nothing, or with {@code STORAGE_FAILURE}, having perhaps
     *     stored the first few
     */
    public void appendAsFollower(ByteBuffer batches) throws IOException {
        writer.appendAsFollower(batches);
    }

    /**
     * Whole batches of one segment that end at or below {@code maxOffsetExclusive}, from the one that holds or follows
     * {@code offset}. The first is included whatever its size. Blocks.
     *
     * @throws ApiException with {@code OFFSET_OUT_OF_RANGE}, or {@code STORAGE_FAILURE} if the data there is damaged
     */
    public LogSlice read(long offset, long maxOffsetExclusive, int maxBytes) throws IOException {
        return reader.read(offset, maxOffsetExclusive, maxBytes, false);
    }

    /** As {@link #read}, but stops at the last stable offset too, and names the slice's aborted transactions. */
    public LogSlice readCommitted(long offset, long maxOffsetExclusive, int maxBytes) throws IOException {
        return reader.read(offset, maxOffsetExclusive, maxBytes, true);
    }

    /** As {@link #read} or {@link #readCommitted}, for an event loop: returns null if the read would block. */
    public @Nullable LogSlice tryRead(long offset, long maxOffsetExclusive, int maxBytes, boolean committed)
            throws IOException {
        return reader.tryRead(offset, maxOffsetExclusive, maxBytes, committed);
    }

    /** A guess that the batches from this offset on are in the page cache. */
    public boolean isRecent(long offset) {
        return offset >= endOffset() || recent.isWarm(offset);
    }

    /** Blocks. The first record below {@code maxOffsetExclusive} whose timestamp is at least this one. */
    public Optional<TimestampedOffset> offsetForTime(long timestampMs, long maxOffsetExclusive) throws IOException {
        return reader.offsetForTime(timestampMs, maxOffsetExclusive);
    }

    /** Blocks. The first record that has the largest timestamp below {@code maxOffsetExclusive} (KIP-734). */
    public Optional<TimestampedOffset> offsetOfMaxTimestamp(long maxOffsetExclusive) throws IOException {
        return reader.offsetOfMaxTimestamp(maxOffsetExclusive);
    }

    /** Blocks. Makes everything durable that was appended before the call. Appends go on meanwhile. */
    public void flush() throws IOException {
        flusher.flush();
    }

    /**
     * Owner; blocks. Durably truncates the log to the last batch boundary at or below {@code offset}, unless the log
     * has or finds {@link #corruption}.
     */
    public void truncateTo(long offset) throws IOException {
        truncation.truncateTo(offset, Optional.empty());
    }

    /** As {@link #truncateTo(long)}, but the records that go are kept in a {@link SetAsideFolder}. */
    public void truncateTo(long offset, SetAsideFolder.Reason reason) throws IOException {
        truncation.truncateTo(offset, Optional.of(reason));
    }

    /** Owner; blocks. Durably forgets every record, epoch and producer, and starts again at {@code offset}. */
    public void restartAt(long offset) throws IOException {
        truncation.restartAt(offset, Optional.empty());
    }

    /** As {@link #restartAt(long)}, but the records are kept in a {@link SetAsideFolder}. */
    public void restartAt(long offset, SetAsideFolder.Reason reason) throws IOException {
        truncation.restartAt(offset, Optional.of(reason));
    }

    /**
     * Whether the log may be left over from an earlier history of its partition, and so must not be continued from a
     * leader's.
     */
    public boolean isStale() {
        return staleMarker.isPresent();
    }

    /** Owner; blocks. Durably sets or clears the marker that {@link #isStale} reports. */
    public void setStale(boolean stale) throws IOException {
        directory.guard(() -> staleMarker.set(stale));
    }

    /** What retention by time and size would remove now. It never passes the high watermark. */
    public Optional<ExpiredSegments> expired() {
        return retention.expired();
    }

    /** Where the log would start without what has {@link #expired}. */
    long retentionStartOffset() {
        return expired().map(ExpiredSegments::endOffset).orElseGet(this::startOffset);
    }

    /** Owner. Closes the active segment if it is due and no append has done so. Call it every few seconds. */
    public void rollIfOverdue() throws IOException {
        roller.rollIfOverdue();
    }

    /**
     * Owner. Hides the records below {@code offset}, or all of them if that is past the end. Their files go in the
     * background, and the new start becomes durable with a later checkpoint.
     */
    public void advanceStartOffset(long offset) throws IOException {
        writer.advanceStart(offset);
    }

    /** Blocks. After it, no crash brings back a record below the present start. */
    public void flushStartOffset() throws IOException {
        if (flushedOffset() < startOffset()) {
            flush();
        }
        directory.guard(() -> checkpoints.writeStartOf(name, offsets.durableStart()));
    }

    /** The cleaner has compacted everything below this offset. Kafka calls it the first dirty offset. */
    public long cleanedOffset() {
        return offsets.cleaned;
    }

    /** Lets the cleaner drop tombstones and markers below this offset: the lowest {@link #cleanedOffset} of all replicas. */
    public void setTombstoneHorizon(long offset) {
        offsets.tombstoneHorizon = offset;
    }

    /** The entry of {@code log.dirs} that holds this log. */
    public Path directory() {
        return directory.path();
    }

    /** False while the disk is nearly full. The caller should then refuse writes; the log takes them while it can. */
    public boolean hasRoom() {
        return space.hasRoom();
    }

    /** The earliest known damage in flushed data. Everything else stays readable. */
    public Optional<Corruption> corruption() {
        return health.corruption();
    }

    /** Owner. Whether known damage shares a segment with any record from this offset on, and so may hide it. */
    public boolean isDamagedFrom(long offset) {
        return offset < endOffset()
                && health.lastDamagedSegment() >= segments.holding(offset).baseOffset();
    }

    /**
     * Owner; blocks. Moves the damaged segment and all later ones to a directory beside the log's, which nothing ever
     * deletes, and leaves a sound, shorter log. Does nothing if there is no damage.
     */
    public void setAsideDamage() throws IOException {
        truncation.setAsideDamage();
    }

    /** Manager; blocks. The steps of recovery that write checkpoints, which leave out any log that is not yet open. */
    public void finishRecovery() throws IOException {
        if (segments.active().endOffset() < startOffset() && !health.isEndDamaged()) {
            restartAt(startOffset());
        }
        // A checkpointed high watermark above the recovered end would later cover records that were never committed.
        checkpoints.lowerTo(name, Math.max(endOffset(), offsets.recoveryPoint()));
    }

    /** Manager. Throws if the log is closed or its directory is offline. */
    public void checkOpen() throws IOException {
        health.checkOpen();
    }

    /** Manager; blocks. Releases what an idle log does not need, and schedules the background work that is due. */
    public void sweep() throws IOException {
        background.sweep();
    }

    /** Manager. */
    public LogCompactor compactor() {
        return compactor;
    }

    /** Manager. */
    public LogScrub newScrub() {
        return new LogScrub(folder, config, health, maintenance, offsets, segments, epochs);
    }

    /** Manager; blocks. Flushes and snapshots the log, so that recovery has nothing to read. The owner must be idle. */
    public void flushForShutdown() throws IOException {
        flusher.flushForShutdown();
    }

    /** Manager; blocks. Waits for maintenance and reads to end, refuses any more, and closes the files. Syncs nothing. */
    public void close() throws IOException {
        maintenance.acquire();
        try {
            health.close();
            producers.close();
            backlog.discard();
            segments.exclusively(() -> segments.all().forEach(LogSegment::retire));
        } finally {
            maintenance.release();
        }
    }

    private void load(boolean stoppedCleanly) throws IOException {
        staleMarker.load();
        new LogRecovery(
                        folder,
                        clock,
                        health,
                        offsets,
                        segments,
                        epochs,
                        ages,
                        producers,
                        snapshots,
                        aborts,
                        producerLoader,
                        checkpoints.offsetsOf(name))
                .run(stoppedCleanly);
        flusher.onRecovered();
    }
}
