package io.tideline.log;

import io.tideline.log.cleaner.ExpiredSegments;
import io.tideline.log.config.LogConfig;
import io.tideline.log.directory.SetAsideFolder;
import io.tideline.log.format.Corruption;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.ProducerStateManager;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.log.read.LogSlice;
import io.tideline.log.read.TimestampedOffset;
import io.tideline.log.segment.LogOffsets;
import io.tideline.log.state.EpochOffset;
import io.tideline.log.write.AppendInfo;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.record.BatchView;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * One partition's records on disk, like Kafka's {@code UnifiedLog}. It is what a replica sees of a log, and
 * delegates to its {@link LogParts}.
 *
 * <p>A method marked <em>owner</em> may be called by one thread at a time, with a happens-before edge between one owner
 * and the next. All others are for any thread. One marked
 * <em>blocks</em> waits for the disk. An {@link IOException} means that the log's directory has failed or that the log
 * was closed, unless the method says otherwise. A method that truncates or restarts the log also throws it for a
 * lack of space or descriptors. The log is then as it was, unless it {@link #isHalfTruncated}.
 */
public final class Log {
    /** This is not private, so that this package's tests can set up races and faults. */
    final LogParts parts;

    private final LogOffsets offsets;
    private final ProducerStateManager producers;

    Log(LogParts parts) {
        this.parts = parts;
        this.offsets = parts.local.offsets();
        this.producers = parts.producers.state();
    }

    public PartitionName name() {
        return parts.name;
    }

    public TopicId topicId() {
        return parts.topicId;
    }

    /** The id of the log directory that holds it. */
    public String directoryId() {
        return parts.directory.identity().orElseThrow().directoryId();
    }

    public LogConfig config() {
        return parts.local.config();
    }

    public void reconfigure(LogConfig config) {
        parts.currentConfig.set(config);
    }

    public long startOffset() {
        return offsets.start;
    }

    public long endOffset() {
        return offsets.end;
    }

    /** Owner. Records below this offset survive a process crash. It trails the end until {@link #doDeferredWork}. */
    public long writtenOffset() {
        return Math.min(offsets.end, parts.backlog.firstOffset());
    }

    /** Whether appends on an event loop have left work that would have blocked it. */
    public boolean hasDeferredWork() {
        return !parts.backlog.isEmpty() || parts.local.space().isCheckDue();
    }

    /**
     * Blocks. Does the deferred writes. If a shortage of space or descriptors stops it, appends fail until it succeeds.
     */
    public void doDeferredWork() throws IOException {
        parts.backlog.drain();
        parts.local.space().checkIfDue();
    }

    /** Whether {@link #doDeferredWork} was stopped, and has to be repeated. */
    public boolean isStuck() {
        return parts.backlog.lastError() != null;
    }

    /** The error with which appends are refused while the log {@link #isStuck}. */
    public Optional<ApiException> shortage() {
        return Optional.ofNullable(parts.backlog.lastError()).map(parts.local.health()::refusal);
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
        return parts.local.segments().sizeInBytes();
    }

    /** The epoch of the last batch that the log has held, even if retention has removed it. */
    public OptionalInt lastEpoch() {
        return parts.local.epochs().last();
    }

    /** Where the earliest known epoch begins, and at least the log's start. Compaction may have left a gap before it. */
    public long firstEpochOffset() {
        return Math.max(startOffset(), parts.local.epochs().firstOffset().orElse(0));
    }

    /** The leader epoch that wrote this offset. */
    public OptionalInt epochAt(long offset) {
        return parts.local.epochs().at(offset);
    }

    /** The largest epoch up to this one that has records here, and where it ends. */
    public Optional<EpochOffset> endOfEpoch(int epoch) {
        return parts.local.epochs().endOf(epoch, endOffset());
    }

    /**
     * Owner. Sets the batch's offset and leader epoch in place and stores it, unless it is a retry of a stored batch.
     *
     * @param batch exactly one batch that has been validated. Its position is not moved.
     * @throws ApiException with {@code OUT_OF_ORDER_SEQUENCE}, {@code STALE_PRODUCER_EPOCH}, or {@code STORAGE_FAILURE} if the
     *     disk is full or the log's end is damaged. Nothing was stored.
     */
    public AppendInfo appendAsLeader(ByteBuffer batch, int leaderEpoch) throws IOException {
        return parts.writer.appendAsLeader(batch, leaderEpoch);
    }

    /**
     * Owner. Appends the commit or abort marker that ends a transaction.
     *
     * @return the marker as it was stored, or nothing if it was there already
     * @throws ApiException with {@code STALE_PRODUCER_EPOCH}, {@code NOT_COORDINATOR} or {@code STORAGE_FAILURE}. Nothing was stored.
     */
    public Optional<ByteBuffer> appendMarker(TransactionEnd end, int leaderEpoch) throws IOException {
        return parts.writer.appendMarker(end, leaderEpoch);
    }

    /**
     * Owner. Stores a leader's batches as they are. They may leave gaps, and the first batch of an empty log may begin
     * below its start.
     *
     * @throws ApiException with {@code CORRUPT_BATCH}, having stored nothing, or with {@code STORAGE_FAILURE}, having perhaps
     *     stored the first few
     */
    public void appendAsFollower(ByteBuffer batches) throws IOException {
        parts.writer.appendAsFollower(batches);
    }

    /**
     * Whole batches of one segment that end at or below {@code maxOffsetExclusive}, from the one that holds or follows
     * {@code offset}. The first is included whatever its size. Blocks.
     *
     * @throws ApiException with {@code OFFSET_OUT_OF_RANGE}, or {@code STORAGE_FAILURE} if the data there is damaged
     */
    public LogSlice read(long offset, long maxOffsetExclusive, int maxBytes) throws IOException {
        return parts.reader.read(offset, maxOffsetExclusive, maxBytes, false);
    }

    /** As {@link #read}, but stops at the last stable offset too, and names the slice's aborted transactions. */
    public LogSlice readCommitted(long offset, long maxOffsetExclusive, int maxBytes) throws IOException {
        return parts.reader.read(offset, maxOffsetExclusive, maxBytes, true);
    }

    /** As {@link #read} or {@link #readCommitted}, for an event loop: returns null if the read would block. */
    public @Nullable LogSlice tryRead(long offset, long maxOffsetExclusive, int maxBytes, boolean committed)
            throws IOException {
        return parts.reader.tryRead(offset, maxOffsetExclusive, maxBytes, committed);
    }

    /** A guess that the batches from this offset on are in the page cache. */
    public boolean isRecent(long offset) {
        return offset >= endOffset() || parts.recent.isWarm(offset);
    }

    /** Blocks. The first record below {@code maxOffsetExclusive} whose timestamp is at least this one. */
    public Optional<TimestampedOffset> offsetForTime(long timestampMs, long maxOffsetExclusive) throws IOException {
        return parts.reader.offsetForTime(timestampMs, maxOffsetExclusive);
    }

    /** Blocks. The first record that has the largest timestamp below {@code maxOffsetExclusive} (KIP-734). */
    public Optional<TimestampedOffset> offsetOfMaxTimestamp(long maxOffsetExclusive) throws IOException {
        return parts.reader.offsetOfMaxTimestamp(maxOffsetExclusive);
    }

    /** Blocks. Makes everything durable that was appended before the call. Appends go on meanwhile. */
    public void flush() throws IOException {
        parts.flusher.flush();
    }

    /**
     * Owner; blocks. Durably truncates the log to the last batch boundary at or below {@code offset}, unless the log
     * has or finds {@link #corruption}.
     */
    public void truncateTo(long offset) throws IOException {
        parts.truncation.truncateTo(offset, Optional.empty());
    }

    /** As {@link #truncateTo(long)}, but the records that go are kept in a {@link SetAsideFolder}. */
    public void truncateTo(long offset, SetAsideFolder.Reason reason) throws IOException {
        parts.truncation.truncateTo(offset, Optional.of(reason));
    }

    /** Owner; blocks. Durably forgets every record, epoch and producer, and starts again at {@code offset}. */
    public void restartAt(long offset) throws IOException {
        parts.truncation.restartAt(offset, Optional.empty());
    }

    /** As {@link #restartAt(long)}, but the records are kept in a {@link SetAsideFolder}. */
    public void restartAt(long offset, SetAsideFolder.Reason reason) throws IOException {
        parts.truncation.restartAt(offset, Optional.of(reason));
    }

    /** Whether a shortage stopped a truncation or a restart halfway. The log refuses reads and appends until it is finished. */
    public boolean isHalfTruncated() {
        return parts.local.health().isHalfTruncated();
    }

    /** Blocks. Does what is left of a truncation or a restart, if anything. */
    public void finishTruncation() throws IOException {
        parts.local.maintenance().run(() -> {});
    }

    /**
     * Whether the log may be left over from an earlier history of its partition, and so must not be continued from a
     * leader's.
     */
    public boolean isStale() {
        return parts.staleMarker.isPresent();
    }

    /** Owner; blocks. Durably sets or clears the marker that {@link #isStale} reports. */
    public void setStale(boolean stale) throws IOException {
        parts.directory.guard(() -> parts.staleMarker.set(stale));
    }

    /** What retention by time and size would remove now. It never passes the high watermark. */
    public Optional<ExpiredSegments> expired() {
        return parts.retention.expired();
    }

    /** Where the log would start without what has {@link #expired}. */
    long retentionStartOffset() {
        return expired().map(ExpiredSegments::endOffset).orElseGet(this::startOffset);
    }

    /** Owner. Closes the active segment if it is due and no append has done so. Call it every few seconds. */
    public void rollIfOverdue() throws IOException {
        parts.roller.rollIfOverdue();
    }

    /**
     * Owner. Hides the records below {@code offset}, or all of them if that is past the end. Their files go in the
     * background, and the new start becomes durable with a later checkpoint.
     */
    public void advanceStartOffset(long offset) throws IOException {
        parts.writer.advanceStart(offset);
    }

    /** Blocks. After it, no crash brings back a record below the present start. */
    public void flushStartOffset() throws IOException {
        if (flushedOffset() < startOffset()) {
            flush();
        }
        parts.directory.guard(() -> parts.directory.checkpoints().writeStartOf(name(), offsets.durableStart()));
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
        return parts.directory.path();
    }

    /** False while the disk is nearly full. The caller should then refuse writes; the log takes them while it can. */
    public boolean hasRoom() {
        return parts.local.space().hasRoom();
    }

    /** The earliest known damage in flushed data. Everything else stays readable. */
    public Optional<Corruption> corruption() {
        return parts.local.health().corruption();
    }

    /** Owner. Whether known damage shares a segment with any record from this offset on, and so may hide it. */
    public boolean isDamagedFrom(long offset) {
        return offset < endOffset()
                && parts.local.health().lastDamagedSegment()
                        >= parts.local.segments().holding(offset).baseOffset();
    }

    /**
     * Owner; blocks. Moves the damaged segment and all later ones to a directory beside the log's, which nothing ever
     * deletes, and leaves a sound, shorter log. Does nothing if there is no damage.
     */
    public void setAsideDamage() throws IOException {
        parts.truncation.setAsideDamage();
    }

    /** The operations that are for the log manager alone. */
    public LogLifecycle lifecycle() {
        return new LogLifecycle(parts);
    }
}
