package io.tideline.replication;

import io.tideline.log.read.LogSlice;
import io.tideline.log.state.EpochOffset;
import io.tideline.loop.CoalescedTask;
import io.tideline.model.ApiException;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What consumers may read of one replica's log during one leader epoch: the records below the high watermark, or below
 * the last stable offset. The replica's role supplies it. It is thread-safe, so a fetch of many partitions need not
 * visit the event loop of each. Every failure is an {@link ApiException}.
 */
public interface ReadView {
    long startOffset();

    long highWatermark();

    long lastStableOffset();

    /** The largest leader epoch up to this one, and where it ends (KIP-101). Empty if this one has not begun. */
    Optional<EpochOffset> endOfEpoch(int leaderEpoch);

    /** Throws once the leader epoch is over. Call it after reading offsets, which may by then be another role's. */
    void checkCurrent();

    /**
     * Throws {@code OFFSET_OUT_OF_RANGE}, which must go through {@link #refuse} before a consumer gets it. An offset
     * above the high watermark is in range, as the consumer may have had it from an earlier leader.
     *
     * @param lastEpoch the leader epoch of the batch that the consumer read last. If it is present, the log must still
     *     have what the consumer read below {@code offset} (KIP-320).
     */
    void checkInRange(long offset, OptionalInt lastEpoch);

    /**
     * Passes on why a read at {@code offset} failed, at once or on the replica's loop. A consumer resets its position on
     * {@code OFFSET_OUT_OF_RANGE}, so that error becomes {@code NOT_LEADER} if a newer leader may have the offset.
     */
    void refuse(long offset, ApiException refusal, Consumer<ApiException> answer);

    /** Whether the batches from this offset on have probably left the page cache. */
    boolean isCold(long offset);

    /**
     * Returns the batches from {@code offset} on, the first one whatever its size. The caller closes the slice.
     *
     * @param visibleEnd a high watermark or last stable offset that this view has given
     * @return null if the read would have to block, and may not
     */
    @Nullable
    LogSlice slice(long offset, long visibleEnd, int maxBytes, IsolationLevel isolation, boolean mayBlock);

    /** Reads a slice into memory, and verifies the checksums of cold batches. It blocks if the slice is cold. */
    CopiedBatches copy(LogSlice slice);

    /** Until {@link #unwatch}, requests the task when the visible end passes {@code seen} or the leader epoch ends. */
    void watch(CoalescedTask watcher, IsolationLevel isolation, long seen);

    void unwatch(CoalescedTask watcher, IsolationLevel isolation);
}
