package io.tideline.replication.read;

import io.tideline.log.Log;
import io.tideline.log.producer.ActiveProducer;
import io.tideline.log.read.LogSlice;
import io.tideline.log.read.TimestampedOffset;
import io.tideline.log.state.EpochOffset;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.LocalPartition;
import io.tideline.replication.ReadView;
import io.tideline.v1.ErrorCode;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The {@link ReadView} of a replica in either role, with the lookups by which tools compare replicas. */
public class ReplicaReadView implements ReadView {

    private final LocalPartition replica;
    private final Log log;
    private final ReplicaLogReader reader;
    private final int epoch;

    // Watchers wake in the order in which they came. That is fair, and lets a simulation replay.
    private final Set<CoalescedTask> highWatermarkWatchers = Collections.synchronizedSet(new LinkedHashSet<>());
    private final Set<CoalescedTask> lastStableWatchers = Collections.synchronizedSet(new LinkedHashSet<>());

    // These belong to the replica's loop.
    private long announcedHighWatermark;
    private long announcedLastStable;

    public ReplicaReadView(LocalPartition replica, Log log, ReplicaLogReader reader) {
        this.replica = replica;
        this.log = log;
        this.reader = reader;
        this.epoch = replica.state().leaderEpoch();
    }

    @Override
    public long startOffset() {
        return log.startOffset();
    }

    @Override
    public long highWatermark() {
        return log.highWatermark();
    }

    @Override
    public long lastStableOffset() {
        return log.lastStableOffset();
    }

    @Override
    public Optional<EpochOffset> endOfEpoch(int asked) {
        if (asked < 0 || asked > epoch) {
            return Optional.empty();
        }
        return Optional.of(
                asked == epoch
                        ? new EpochOffset(epoch, log.endOffset())
                        : log.endOfEpoch(asked).orElseGet(() -> new EpochOffset(asked, log.firstEpochOffset())));
    }

    @Override
    public void checkCurrent() {
        reader.checkOpen();
    }

    @Override
    public void checkInRange(long offset, OptionalInt lastEpoch) {
        if (lastEpoch.isPresent()) {
            checkNotDiverged(offset, lastEpoch.getAsInt());
        }
        if (offset < log.startOffset() || offset > log.endOffset()) {
            throw new ApiException(
                    ErrorCode.OFFSET_OUT_OF_RANGE,
                    "%s has no offset %d. It starts at %d and ends at %d."
                            .formatted(replica, offset, log.startOffset(), log.highWatermark()));
        }
    }

    /**
     * A log that has never had the consumer's epoch may be longer than what the consumer read, as when an unclean
     * election brings back an old leader with its tail. It has diverged all the same. Without such an election, compaction
     * may have removed the epoch's every batch before this replica copied the log.
     */
    private void checkNotDiverged(long offset, int lastEpoch) {
        EpochOffset ours = endOfEpoch(lastEpoch).orElseGet(() -> new EpochOffset(lastEpoch, offset));
        boolean mayBeCompactedAway = log.config().compaction().isPresent()
                && !replica.state().hadUncleanElectionAfter(OptionalInt.of(lastEpoch));
        boolean agrees = (ours.epoch() == lastEpoch || mayBeCompactedAway)
                ? ours.endOffset() >= offset
                : ours.endOffset() == offset;
        if (!agrees && offset > log.startOffset()) {
            long from = Math.max(Math.min(ours.endOffset(), offset - 1), log.startOffset());
            throw new ApiException(io.tideline.v1.Error.newBuilder()
                    .setCode(ErrorCode.OFFSET_OUT_OF_RANGE)
                    .setMessage("%s has lost records below offset %d since they were read.".formatted(replica, offset))
                    .setDivergedAt(from)
                    .setDivergedAfterEpoch(ours.epoch())
                    .build());
        }
    }

    @Override
    public void refuse(long offset, ApiException refusal, Consumer<ApiException> answer) {
        answer.accept(refusal);
    }

    @Override
    public boolean isCold(long offset) {
        return !log.isRecent(offset);
    }

    @Override
    public @Nullable LogSlice slice(
            long offset, long visibleEnd, int maxBytes, IsolationLevel isolation, boolean mayBlock) {
        return reader.here(() -> Optional.ofNullable(
                        mayBlock
                                ? isolation.read(log, offset, visibleEnd, maxBytes)
                                : isolation.tryRead(log, offset, visibleEnd, maxBytes)))
                .map(slice -> ifCurrent(slice, LogSlice::close))
                .orElse(null);
    }

    @Override
    public CopiedBatches copy(LogSlice slice) {
        return ifCurrent(reader.copyHere(slice), batches -> batches.bytes().release());
    }

    /** Once the leader epoch is over the log may be truncated and rewritten, and a read may have seen either state. */
    private <T> T ifCurrent(T read, Consumer<T> discard) {
        if (reader.isClosed()) {
            discard.accept(read);
            throw replica.notLeader();
        }
        return read;
    }

    @Override
    public void watch(CoalescedTask watcher, IsolationLevel isolation, long seen) {
        watchersOf(isolation).add(watcher);
        if (isolation.endIn(log) > seen || reader.isClosed()) {
            watcher.request();
        }
    }

    @Override
    public void unwatch(CoalescedTask watcher, IsolationLevel isolation) {
        watchersOf(isolation).remove(watcher);
    }

    private Set<CoalescedTask> watchersOf(IsolationLevel isolation) {
        return isolation == IsolationLevel.READ_COMMITTED ? lastStableWatchers : highWatermarkWatchers;
    }

    public long endOffset() {
        return log.endOffset();
    }

    /** The leader epoch that wrote this offset, or for the end of the log the current one. */
    public OptionalInt epochAt(long offset) {
        return offset >= log.endOffset() ? OptionalInt.of(epoch) : log.epochAt(offset);
    }

    /** Finds the first record that is at least this late, committed or not. Answers on the replica's loop. */
    public void offsetForTime(long timestampMs, Reply<Optional<TimestampedOffset>> reply) {
        long end = log.endOffset();
        reader.lookUp(() -> log.offsetForTime(timestampMs, end), reply);
    }

    /** Finds the first of the records with the latest timestamp, committed or not. Answers on the replica's loop. */
    public void offsetOfLatestTime(Reply<Optional<TimestampedOffset>> reply) {
        long end = log.endOffset();
        reader.lookUp(() -> log.offsetOfMaxTimestamp(end), reply);
    }

    /** The producers that the log knows, in order of id. */
    public List<ActiveProducer> producers() {
        return log.producers();
    }

    /** Wakes the fetches that wait for what has become visible. Call it on the replica's loop. */
    public void onProgress() {
        long highWatermark = log.highWatermark();
        if (highWatermark > announcedHighWatermark) {
            announcedHighWatermark = highWatermark;
            highWatermarkWatchers.forEach(CoalescedTask::request);
        }
        long lastStable = log.lastStableOffset();
        if (lastStable > announcedLastStable) {
            announcedLastStable = lastStable;
            lastStableWatchers.forEach(CoalescedTask::request);
        }
    }

    public void wakeAll() {
        highWatermarkWatchers.forEach(CoalescedTask::request);
        lastStableWatchers.forEach(CoalescedTask::request);
    }
}
