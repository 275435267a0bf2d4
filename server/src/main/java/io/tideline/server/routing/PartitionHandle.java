package io.tideline.server.routing;

import io.tideline.log.read.TimestampedOffset;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.model.TopicId;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.ReadView;
import io.tideline.replication.leader.Leader;
import io.tideline.replication.leader.LeaderReader;
import io.tideline.replication.manager.Replica;
import io.tideline.replication.read.ReplicaReadView;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Function;

/**
 * A listener's thread-safe access to this broker's replica of a partition. A method that takes a {@link Reply} asks the
 * leader on the partition's event loop and answers there, with {@code NOT_LEADER} if this broker does not lead.
 */
public final class PartitionHandle {
    /** @param endOffsets by broker id, for the leader and each follower that has reported to it */
    public record LeaderOffsets(
            long startOffset, long highWatermark, long lastStableOffset, Map<Integer, Long> endOffsets) {}

    /** @param visibleEnd where the search ended */
    public record TimeSearch(Optional<TimestampedOffset> found, long visibleEnd) {}

    private static final int NONE = -1;

    private final Replica replica;

    PartitionHandle(Replica replica) {
        this.replica = replica;
    }

    public TopicId topicId() {
        return replica.topicId();
    }

    public int leaderEpoch() {
        return replica.state().leaderEpoch();
    }

    /** The log start offset of this replica, whether it leads or not. */
    public long localStartOffset() {
        return replica.startOffset();
    }

    /** @throws ApiException with {@code NOT_LEADER} */
    public ReadView readView() {
        return replica.readView();
    }

    /**
     * The view of a tool that inspects this replica, which may be a follower.
     *
     * @throws ApiException with {@code NOT_LEADER} if it neither leads nor follows
     */
    public ReplicaReadView localView() {
        return replica.localView();
    }

    /** Finds the log start offset, with its leader epoch and no timestamp. */
    public void earliestOffset(Reply<TimestampedOffset> reply) {
        ask(leader -> withEpoch(leader.reads(), leader.reads().startOffset()), reply);
    }

    /** Finds the end of the visible records, with its leader epoch and no timestamp. It never moves back (KIP-207). */
    public void latestOffset(IsolationLevel isolation, Reply<TimestampedOffset> reply) {
        ask(leader -> withEpoch(leader.reads(), leader.reads().settledEnd(isolation)), reply);
    }

    /**
     * As {@link #latestOffset}, but with the epoch of the last record. That of a leader which has written nothing may
     * be missing from the next leader's log, where a fetch would take it for a loss.
     */
    public void latestPosition(IsolationLevel isolation, Reply<TimestampedOffset> reply) {
        ask(
                leader -> {
                    long end = leader.reads().settledEnd(isolation);
                    return new TimestampedOffset(
                            end, NONE, leader.reads().epochAt(end - 1).orElse(NONE));
                },
                reply);
    }

    /** Finds the first visible record that is at least this late. */
    public void offsetForTime(long timestampMs, IsolationLevel isolation, Reply<TimeSearch> reply) {
        Reply<TimeSearch> guarded = GuardedReply.of(reply);
        withLeader(guarded, leader -> {
            long end = leader.reads().visibleEnd(isolation);
            leader.reads().offsetForTime(timestampMs, isolation, guarded.from(found -> new TimeSearch(found, end)));
        });
    }

    /** Finds the first of the visible records with the latest timestamp (KIP-734). */
    public void offsetOfLatestTime(IsolationLevel isolation, Reply<Optional<TimestampedOffset>> reply) {
        Reply<Optional<TimestampedOffset>> guarded = GuardedReply.of(reply);
        withLeader(guarded, leader -> leader.reads().offsetOfLatestTime(isolation, guarded));
    }

    public void offsets(Reply<LeaderOffsets> reply) {
        ask(
                leader -> new LeaderOffsets(
                        leader.reads().startOffset(),
                        leader.reads().highWatermark(),
                        leader.reads().lastStableOffset(),
                        leader.endOffsets()),
                reply);
    }

    <T> void ask(Function<Leader, T> question, Reply<T> reply) {
        Reply<T> guarded = GuardedReply.of(reply);
        withLeader(guarded, leader -> guarded.ok(question.apply(leader)));
    }

    void withLeader(Reply<?> reply, Consumer<Leader> action) {
        changeLog(reply, leader -> {
            try {
                action.accept(leader);
            } catch (RuntimeException e) {
                GuardedReply.of(reply).onThrown(e);
            }
        });
    }

    void changeLog(Reply<?> reply, Consumer<Leader> action) {
        replica.loop().execute(() -> {
            try {
                action.accept(replica.leader());
            } catch (ApiException failure) {
                GuardedReply.of(reply).onThrown(failure);
            }
        });
    }

    private static TimestampedOffset withEpoch(LeaderReader reader, long offset) {
        return new TimestampedOffset(offset, NONE, reader.epochAt(offset).orElse(NONE));
    }
}
