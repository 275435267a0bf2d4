package io.tideline.log;

import io.tideline.log.format.Corruption;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.producer.TransactionEnd;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import org.jspecify.annotations.Nullable;

/**
 * One partition's records.
 *
 * <p>A method marked <em>owner</em> may be called by one thread at a time, with a happens-before edge between one owner
 * and the next. All others are for any thread. One marked <em>blocks</em> waits for the disk. An {@link IOException}
 * means that the log's directory has failed or that the log was closed, unless the method says otherwise. One that
 * cuts or restarts the log also throws it, having changed nothing, while the log {@link #isStuck}.
 */
public final class Log {
    final LogState state;
    final StaleMarker staleMarker;
    private final LogReader reader;
    private final LogFlusher flusher;
    private final LogRetention retention;
    private final LogWriter writer;
    private final LogTruncation truncation;
    private final LogMaintenance upkeep;

    Log(LogState state) {
        this.state = state;
        this.staleMarker = new StaleMarker(state.folder);
        this.reader = new LogReader(state);
        this.flusher = new LogFlusher(state);
        this.retention = new LogRetention(state);
        this.upkeep = new LogMaintenance(state, flusher, retention);
        this.writer = new LogWriter(state, upkeep);
        this.truncation = new LogTruncation(state, flusher);
    }

    public PartitionName name() {
        return state.name;
    }

    public TopicId topicId() {
        return state.topicId;
    }

    /** The id of the log directory that holds it. */
    public String directoryId() {
        return state.directory.identity().orElseThrow().directoryId();
    }

    public LogConfig config() {
        return state.config;
    }

    public void reconfigure(LogConfig config) {
        state.config = config;
    }

    public long startOffset() {
        return state.offsets.start;
    }

    public long endOffset() {
        return state.offsets.end;
    }

    /** Owner. Everything below it survives the death of the process. It trails the end until {@link #doDeferredWork}. */
    public long writtenOffset() {
        return Math.min(state.offsets.end, state.backlog.firstOffset());
    }

    /** Whether appends on an event loop have left work that would have blocked it. */
    public boolean hasDeferredWork() {
        return !state.backlog.isEmpty() || state.directory.space.isCheckDue();
    }

    /** Blocks. If a full disk or a lack of file descriptors stops it, appends are refused until it has been repeated. */
    public void doDeferredWork() throws IOException {
        state.backlog.drain();
        state.directory.space.checkIfDue();
    }

    /** Whether {@link #doDeferredWork} was stopped, and has to be repeated. */
    public boolean isStuck() {
        return state.backlog.lastError() != null;
    }

    /** What appends are refused with while the log {@link #isStuck}. */
    public Optional<ApiException> shortage() {
        return Optional.ofNullable(state.backlog.lastError()).map(state.health::refusal);
    }

    /** Everything below it survives a power loss. */
    public long flushedOffset() {
        return state.offsets.flushed;
    }

    public long highWatermark() {
        return state.offsets.highWatermark;
    }

    /** Owner. Kept within the log's start and end. Retention and compaction stay below it. */
    public void setHighWatermark(long offset) {
        state.offsets.highWatermark = Math.max(startOffset(), Math.min(offset, endOffset()));
        state.producers.onCommitted(highWatermark());
    }

    /** Every transaction with records below it has a marker below the high watermark. Never below the start. */
    public long lastStableOffset() {
        return state.lastStableOffset();
    }

    /** By id. */
    public List<ActiveProducer> producers() {
        return state.producers.describeAll();
    }

    public Optional<ActiveProducer> producer(long producerId) {
        return state.producers.describe(producerId);
    }

    public boolean knowsProducer(long producerId) {
        return state.producers.knows(producerId);
    }

    public boolean isInTransaction(long producerId, short producerEpoch) {
        return state.producers.isInTransaction(producerId, producerEpoch);
    }

    /** @throws ApiException with {@code STALE_PRODUCER_EPOCH} if the producer has written with a higher one */
    public void checkProducerEpoch(long producerId, short producerEpoch) {
        state.producers.checkEpoch(producerId, producerEpoch);
    }

    public long sizeInBytes() {
        return state.segments.sizeInBytes();
    }

    /** The epoch of the last batch that the log has held, even if retention has removed it. */
    public OptionalInt lastEpoch() {
        return state.epochs.last();
    }

    /** The epoch that wrote this offset. */
    public OptionalInt epochAt(long offset) {
        return state.epochs.at(offset);
    }

    /** The largest epoch up to this one that has records here, and where it ends. */
    public Optional<EpochOffset> endOfEpoch(int epoch) {
        return state.epochs.endOf(epoch, endOffset());
    }

    /**
     * Owner. Stamps the batch in place and stores it, unless it is a retry of one that is stored.
     *
     * @param batch exactly one batch that has been validated. Its position is not moved.
     * @throws ApiException with {@code OUT_OF_ORDER_SEQUENCE}, {@code STALE_PRODUCER_EPOCH}, or {@code STORAGE_FAILURE} if the
     *     disk is full or the log's end is damaged. Nothing was stored.
     */
    public AppendInfo appendAsLeader(ByteBuffer batch, int leaderEpoch) throws IOException {
        return writer.appendAsLeader(batch, leaderEpoch);
    }

    /**
     * Owner. Ends a transaction.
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

    /** As {@link #read} or {@link #readCommitted}, for an event loop: null unless the batches are at hand. */
    public @Nullable LogSlice tryRead(long offset, long maxOffsetExclusive, int maxBytes, boolean committed)
            throws IOException {
        return reader.tryRead(offset, maxOffsetExclusive, maxBytes, committed);
    }

    /** A guess that the batches from this offset on are in the page cache. */
    public boolean isRecent(long offset) {
        return offset >= endOffset() || state.recent.isWarm(offset);
    }

    /** Blocks. The first record below {@code maxOffsetExclusive} that is at least this late. */
    public Optional<TimestampedOffset> offsetForTime(long timestampMs, long maxOffsetExclusive) throws IOException {
        return reader.locked(() -> new TimeLookup(state, maxOffsetExclusive).firstFrom(timestampMs));
    }

    /** Blocks. The first of the latest records below {@code maxOffsetExclusive}. */
    public Optional<TimestampedOffset> offsetOfMaxTimestamp(long maxOffsetExclusive) throws IOException {
        return reader.locked(() -> new TimeLookup(state, maxOffsetExclusive).latest());
    }

    /** Blocks. Makes everything durable that was appended before the call. Appends go on meanwhile. */
    public void flush() throws IOException {
        flusher.flush();
    }

    /** Owner; blocks. Durably ends the log at the last batch boundary at or below {@code offset}, unless it has or finds {@link #corruption}. */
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

    /** Owner; blocks. Durable on return. */
    public void setStale(boolean stale) throws IOException {
        state.directory.guard(() -> staleMarker.set(stale));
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
        writer.rollIfOverdue();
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
        state.directory.guard(() -> state.directory.checkpoints.writeStartOf(this));
    }

    /** The cleaner has been through everything below it. */
    public long cleanedOffset() {
        return state.offsets.cleaned;
    }

    /** Lets the cleaner drop tombstones and markers below this offset: the lowest {@link #cleanedOffset} of all replicas. */
    public void setTombstoneHorizon(long offset) {
        state.offsets.tombstoneHorizon = offset;
    }

    /** The entry of {@code log.dirs} that holds this log. */
    public Path directory() {
        return state.directory.path;
    }

    /** False while the disk is nearly full. The caller should then refuse writes; the log takes them while it can. */
    public boolean hasRoom() {
        return state.directory.space.hasRoom();
    }

    /** The earliest known damage in flushed data. Everything else stays readable. */
    public Optional<Corruption> corruption() {
        return state.health.corruption();
    }

    /** Owner. Whether known damage shares a segment with any record from this offset on, and so may hide it. */
    public boolean isDamagedFrom(long offset) {
        return offset < endOffset()
                && state.health.lastDamagedSegment()
                        >= state.segments.holding(offset).baseOffset();
    }

    /**
     * Owner; blocks. Moves the damaged segment and all later ones to a directory beside the log's, which nothing ever
     * deletes, and leaves a sound, shorter log. Does nothing if there is no damage.
     */
    public void setAsideDamage() throws IOException {
        truncation.setAsideDamage();
    }

    LogFlusher flusher() {
        return flusher;
    }

    LogMaintenance upkeep() {
        return upkeep;
    }
}
