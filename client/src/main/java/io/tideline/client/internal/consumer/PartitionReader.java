package io.tideline.client.internal.consumer;

import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchValidator;
import io.tideline.record.BatchView;
import io.tideline.record.RecordCursor;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.OffsetQuery.Edge;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** One assigned partition's position, and the decoding that advances it. It is confined to the caller's thread. */
final class PartitionReader<T> {
    private static final ByteBuffer NOTHING = ByteBuffer.allocate(0);

    private final PartitionName partition;
    private final RecordDecoder<T> decoder;
    private final BatchView batch = new BatchView();
    private final RecordCursor cursor = new RecordCursor();
    private final ConsumedEpochs epochs = new ConsumedEpochs();
    private @Nullable PartitionFetchState fetchState;
    private @Nullable String topicId;
    private boolean placed;
    private long position;

    /** Whether the caller chose the position with a seek, and nothing has been read there yet. */
    private boolean sought;

    /** Whether the caller has been told that the position is out of range, and has not moved it since. */
    boolean reportedLost;

    /** Whether the partition is waiting for the lookup of its committed offset. */
    boolean awaitsStart;

    boolean paused;

    private ByteBuffer unread = NOTHING;
    private AbortedRanges aborted = AbortedRanges.NONE;

    /** The decoder of the batch that the cursor is in. Null between batches. */
    private @Nullable Function<RecordCursor, T> inBatch;

    PartitionReader(PartitionName partition, RecordDecoder<T> decoder) {
        this.partition = partition;
        this.decoder = decoder;
    }

    PartitionName partition() {
        return partition;
    }

    /** The id of the topic that the position belongs to. */
    Optional<String> topicId() {
        return Optional.ofNullable(fetchState == null ? topicId : fetchState.topicId);
    }

    OptionalLong position() {
        FetchPosition start = fetchState == null ? null : fetchState.start;
        if (!placed && start != null) {
            place(start);
        }
        return placed ? OptionalLong.of(position) : OptionalLong.empty();
    }

    private void place(FetchPosition start) {
        placed = true;
        position = start.offset();
        epochs.restartAt(start);
    }

    /** The offset, with its epoch if this reader has passed it. Any thread may call this. */
    FetchPosition positionAt(long offset) {
        return epochs.positionAt(offset);
    }

    /**
     * @param chosen whether the caller named this offset, as opposed to the start or end of the log
     */
    void seek(FetchPosition target, boolean chosen) {
        unplace();
        awaitsStart = false;
        place(target);
        sought = chosen;
    }

    /** As {@link #seek}. An offset that was passed keeps its epoch, or a retry of a record would miss a loss. */
    void seekWithEpoch(long offset, boolean chosen) {
        if (placed && offset <= position && positionAt(offset).lastEpoch().isPresent()) {
            unplace();
            placed = true;
            position = offset;
            epochs.rewindTo(offset);
            sought = chosen;
        } else {
            seek(FetchPosition.withoutEpoch(offset), chosen);
        }
    }

    /** The first offset whose record is lost, from the leader's refusal and the epochs that were read here. */
    long firstLostOffset(io.tideline.v1.Error refusal) {
        return refusal.hasDivergedAfterEpoch()
                ? epochs.firstOffsetAfter(refusal.getDivergedAfterEpoch(), refusal.getDivergedAt())
                : refusal.getDivergedAt();
    }

    void unplace() {
        reportedLost = false;
        placed = false;
        sought = false;
        topicId = null;
    }

    boolean isSought() {
        return sought;
    }

    /**
     * @throws ApiException if there is no position and {@code auto.offset.reset} is {@code none}
     */
    PartitionFetchState startFetching(@Nullable Edge edge) {
        if (placed) {
            fetchState = PartitionFetchState.at(partition, positionAt(position), topicId);
        } else if (edge != null) {
            fetchState = PartitionFetchState.from(partition, edge);
        } else {
            throw noPosition(partition);
        }
        return fetchState;
    }

    static ApiException noPosition(PartitionName partition) {
        return new ApiException(
                ErrorCode.OFFSET_OUT_OF_RANGE,
                partition + " has no position, and auto.offset.reset is none. Seek first.");
    }

    /** Detaches and returns the current {@link PartitionFetchState}, if any. The position is kept. */
    @Nullable
    PartitionFetchState stopFetching() {
        PartitionFetchState ended = fetchState;
        if (ended != null && position().isPresent()) {
            topicId = ended.topicId;
        }
        fetchState = null;
        unread = NOTHING;
        inBatch = null;
        return ended;
    }

    /** Borrows {@code batches} until {@link #readInto} returns true or {@link #stopFetching} is called. */
    void begin(ByteBuffer batches, AbortedRanges abortedAmongThem) {
        aborted = abortedAmongThem;
        position = position().orElseThrow();
        sought = false;
        unread = batches;
    }

    /**
     * Decodes until {@code records} has {@code limit}, and returns whether the batches are used up.
     *
     * @throws ApiException at a corrupt batch, with the position still before the corruption
     */
    boolean readInto(List<T> records, int limit) {
        try {
            while (inBatch != null || nextBatch()) {
                Function<RecordCursor, T> decode = Objects.requireNonNull(inBatch);
                boolean more = true;
                while (records.size() < limit && (more = cursor.next())) {
                    if (cursor.offset() >= position) {
                        records.add(decode.apply(cursor));
                        position = cursor.offset() + 1;
                    }
                }
                if (more) {
                    return false;
                }
                inBatch = null;
                passBatch();
            }
            return true;
        } catch (ApiException corruption) {
            throw new ApiException(
                    ErrorCode.CORRUPT_BATCH,
                    "%s cannot be read at offset %d. %s".formatted(partition, position, corruption.getMessage()));
        }
    }

    private boolean nextBatch() {
        while (unread.hasRemaining()) {
            int at = unread.position();
            batch.wrap(unread, at);
            int size = batch.isFramedWithin(unread.remaining()) ? batch.sizeInBytes() : unread.remaining();
            BatchValidator.checkIntegrity(unread.slice(at, size));
            unread.position(at + size);
            if (batch.endOffset() > position) {
                epochs.add(position, batch.endOffset(), batch.leaderEpoch());
            }
            if (!batch.isControl() && batch.endOffset() > position && !aborted.contains(batch)) {
                cursor.wrap(batch);
                inBatch = decoder.forBatch(partition, batch);
                return true;
            }
            passBatch();
        }
        return false;
    }

    /** Moves the position past the batch, which keeps its offset range even if compaction removed its last records. */
    private void passBatch() {
        position = Math.max(position, batch.endOffset());
    }
}
