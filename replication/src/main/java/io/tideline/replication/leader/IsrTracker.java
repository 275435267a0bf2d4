package io.tideline.replication.leader;

import io.tideline.internal.Position;
import io.tideline.replication.ReplicaRole;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.StateProposal.AlterIsr;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.IntPredicate;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A leader's knowledge of its followers in one leader epoch. It decides how far the high watermark may advance, and
 * when to shrink or expand the ISR. It does no I/O and reads no clock: time arrives as ticks.
 */
final class IsrTracker {
    private static final class Progress {
        final int broker;
        // Until a follower reports in this epoch, it counts as holding nothing.
        Position position = Position.getDefaultInstance();
        boolean reported;
        long brokerEpoch;
        boolean subscribed;
        long absentMs;
        // Under load a follower is never at the very end, so its lag is the time it takes to reach an earlier end.
        long lagTarget;
        long lagMs;
        // The follower's furthest report on the first large batch on its way to that target.
        @Nullable
        Position furthestPiece;
        // The offset that the follower must fsync before it joins the ISR, or 0 until it has caught up.
        long flushOffset;

        Progress(int broker, long lagTarget) {
            this.broker = broker;
            this.lagTarget = lagTarget;
        }
    }

    private final int leaderId;
    private final long epochStartOffset;
    private final long lagLimitMs;
    private final Progress[] followers;
    private PartitionState state;
    private @Nullable AlterIsr proposed;
    // Every member of the ISR has fsynced up to flushedEnd, and is asked for requiredFlushOffset, which is no lower.
    private long flushedEnd;
    private long requiredFlushOffset;

    IsrTracker(int leaderId, PartitionState state, long epochStartOffset, long lagLimitMs) {
        this.leaderId = leaderId;
        this.state = state;
        this.epochStartOffset = epochStartOffset;
        this.lagLimitMs = lagLimitMs;
        this.followers = state.replicas().stream()
                .filter(broker -> broker != leaderId)
                .map(broker -> new Progress(broker, epochStartOffset))
                .toArray(Progress[]::new);
    }

    long epochStartOffset() {
        return epochStartOffset;
    }

    void onState(PartitionState next) {
        if (next.version() > state.version()) {
            proposed = null;
        }
        for (Progress follower : followers) {
            if (state.isr().contains(follower.broker) && !next.isr().contains(follower.broker)) {
                follower.flushOffset = 0;
            }
        }
        state = next;
    }

    /** Whether a subscription from this registration of a broker may replace what is known of it. */
    boolean accepts(int broker, long brokerEpoch) {
        for (Progress follower : followers) {
            if (follower.broker == broker) {
                return brokerEpoch >= follower.brokerEpoch;
            }
        }
        return false;
    }

    /** Call this only once the follower's log is known to be a prefix of the leader's. */
    void onSubscribed(int broker, long brokerEpoch) {
        Progress follower = progressOf(broker);
        follower.brokerEpoch = brokerEpoch;
        follower.subscribed = true;
        follower.absentMs = 0;
        follower.flushOffset = 0;
    }

    void onUnsubscribed(int broker, long silentMs) {
        Progress follower = progressOf(broker);
        follower.subscribed = false;
        follower.absentMs = silentMs;
    }

    void onPosition(int broker, Position position, long leaderEnd) {
        Progress follower = progressOf(broker);
        follower.position = position;
        follower.reported = true;
        if (position.getStoredOffset() >= follower.lagTarget) {
            follower.lagTarget = leaderEnd;
            follower.lagMs = 0;
            follower.furthestPiece = null;
        } else if (advancesInLargeBatch(follower.furthestPiece, position)) {
            follower.lagMs = 0;
            follower.furthestPiece = position;
        }
    }

    /**
     * A batch may take longer than the lag limit to arrive, so each new piece restarts the clock. That holds for one batch
     * on the way to each lag target, or a follower that is slower than the producers would never leave. Pieces that come
     * again after a reconnection do not count.
     */
    private static boolean advancesInLargeBatch(@Nullable Position furthest, Position position) {
        return furthest == null
                ? position.getReceivedBytes() > 0
                : position.getEndOffset() == furthest.getEndOffset()
                        && position.getReceivedBytes() > furthest.getReceivedBytes();
    }

    /** @param waitsForLeader whether a follower has all that was sent, and is behind only by the leader's doing */
    void onTick(long elapsedMs, long leaderEnd, IntPredicate waitsForLeader) {
        for (Progress follower : followers) {
            if (!follower.subscribed) {
                follower.absentMs += elapsedMs;
            }
            if (follower.position.getStoredOffset() < leaderEnd && !waitsForLeader.test(follower.broker)) {
                follower.lagMs += elapsedMs;
            }
        }
    }

    /** Whether the passing of time could change a decision. An idle, healthy partition needs no ticks. */
    boolean needsTicks(long leaderEnd, boolean leaderCanWrite) {
        if (!leaderCanWrite && hasEnoughWriters(false)) {
            return true;
        }
        for (Progress follower : followers) {
            boolean inSync = state.isr().contains(follower.broker);
            boolean excluded = isExcluded(follower, leaderEnd, leaderCanWrite);
            boolean settled = inSync
                    ? follower.subscribed && follower.position.getStoredOffset() >= leaderEnd && !excluded
                    : !follower.subscribed || excluded;
            if (!settled) {
                return true;
            }
        }
        return false;
    }

    /** Whether every in-sync follower is subscribed. A deposed leader first notices that they leave for the new one. */
    boolean isFollowedByAllInSync() {
        for (Progress follower : followers) {
            if (state.isr().contains(follower.broker) && !follower.subscribed) {
                return false;
            }
        }
        return true;
    }

    /**
     * Whether a follower is still in the ISR though long absent, which means that this leader is cut off or deposed.
     */
    boolean areFollowersAbsent() {
        for (Progress follower : followers) {
            if (state.isr().contains(follower.broker) && follower.absentMs >= ReplicaRole.ABSENCE_LIMIT_MS) {
                return true;
            }
        }
        return false;
    }

    /** How far the high watermark may advance. It stands still while the ISR is below min ISR (KIP-966). */
    long committedEnd(long leaderStoredOffset) {
        return state.hasEnoughInSync() ? lowestInSync(leaderStoredOffset, Position::getStoredOffset) : 0;
    }

    void requireFlushTo(long offset) {
        requiredFlushOffset = offset;
    }

    long requiredFlushOffset() {
        return requiredFlushOffset;
    }

    long flushedEnd() {
        return flushedEnd;
    }

    void advanceFlushedEnd(long leaderFlushedOffset) {
        if (state.hasEnoughInSync()) {
            long flushed = lowestInSync(Math.min(leaderFlushedOffset, requiredFlushOffset), Position::getFlushedOffset);
            flushedEnd = Math.max(flushedEnd, flushed);
        }
    }

    /** The lowest of an offset over the leader and each follower that may be elected after it. */
    long lowestInSync(long leaders, ToLongFunction<Position> offset) {
        long lowest = leaders;
        for (Progress follower : followers) {
            // A follower counts from the moment its ISR expansion is proposed (Kafka's maximal ISR, KIP-497). The
            // controller may store the proposal, and elect that follower, before this leader hears of either.
            if (state.isr().contains(follower.broker)
                    || (proposed != null && proposed.joining().containsKey(follower.broker))) {
                lowest = Math.min(lowest, offset.applyAsLong(follower.position));
            }
        }
        return lowest;
    }

    /** The lowest of an offset over every replica, in sync or not. */
    long lowestOfAll(long leaders, ToLongFunction<Position> offset) {
        long lowest = leaders;
        for (Progress follower : followers) {
            lowest = Math.min(lowest, offset.applyAsLong(follower.position));
        }
        return lowest;
    }

    /**
     * The ISR shrink or expansion to ask the controller for now, if any. It stays proposed until a newer state arrives.
     */
    Optional<AlterIsr> propose(
            long startOffset, long highWatermark, long leaderEnd, boolean leaderCanWrite, LiveBrokers liveBrokers) {
        if (proposed != null) {
            return Optional.empty();
        }
        Map<Integer, Long> joining = new TreeMap<>();
        Set<Integer> leaving = new TreeSet<>();
        for (Progress follower : followers) {
            boolean excluded = isExcluded(follower, leaderEnd, leaderCanWrite);
            if (!state.isr().contains(follower.broker)) {
                if (!excluded && hasCaughtUp(follower, startOffset, highWatermark)) {
                    demandFlushBeforeJoining(follower);
                    if (follower.position.getFlushedOffset() >= Math.max(follower.flushOffset, flushedEnd)
                            && liveBrokers.mayJoinIsr(follower.broker, follower.brokerEpoch)) {
                        joining.put(follower.broker, follower.brokerEpoch);
                    }
                }
            } else if (excluded || follower.absentMs >= ReplicaRole.ABSENCE_LIMIT_MS || follower.lagMs >= lagLimitMs) {
                leaving.add(follower.broker);
            }
        }
        if (!leaderCanWrite && joining.isEmpty() && leaving.isEmpty() && canHandOver(leaderEnd, liveBrokers)) {
            leaving.add(leaderId);
        }
        if (joining.isEmpty() && leaving.isEmpty()) {
            return Optional.empty();
        }
        proposed = new AlterIsr(joining, leaving);
        return Optional.of(proposed);
    }

    /** The end offset of each follower that has reported in this epoch. */
    Map<Integer, Long> endOffsets() {
        Map<Integer, Long> endOffsets = new TreeMap<>();
        for (Progress follower : followers) {
            if (follower.reported) {
                endOffsets.put(follower.broker, follower.position.getEndOffset());
            }
        }
        return endOffsets;
    }

    long endOffsetOf(int broker) {
        return progressOf(broker).position.getEndOffset();
    }

    long flushOffsetOf(int broker) {
        return Math.max(progressOf(broker).flushOffset, requiredFlushOffset);
    }

    /**
     * A follower that joins may come to stand for replicas whose records have long been on disk, so its copy must be on
     * disk too. The offset is fixed once, or under load no fsync would ever reach it.
     */
    private void demandFlushBeforeJoining(Progress follower) {
        if (follower.flushOffset == 0) {
            follower.flushOffset = follower.position.getStoredOffset();
        }
    }

    /**
     * A follower that cannot write is kept out of the ISR, where it would hold up commits and could be elected. The
     * exception is one that has every record while the partition cannot commit without it: trims need it, and they make room.
     */
    private boolean isExcluded(Progress follower, long leaderEnd, boolean leaderCanWrite) {
        return follower.position.getCannotWrite()
                && (follower.position.getEndOffset() < leaderEnd || hasEnoughWriters(leaderCanWrite));
    }

    /** Whether the members of the ISR that are known to be able to write make up min ISR. */
    private boolean hasEnoughWriters(boolean leaderCanWrite) {
        int writers = leaderCanWrite ? 1 : 0;
        for (Progress follower : followers) {
            if (state.isr().contains(follower.broker) && follower.reported && !follower.position.getCannotWrite()) {
                writers++;
            }
        }
        return writers >= state.minInSync();
    }

    /**
     * A leader with a full disk leaves only if its successor could commit, so leadership stays put when every disk is
     * full. It waits until the ISR has all its records, so that it need not truncate, which takes room.
     */
    private boolean canHandOver(long leaderEnd, LiveBrokers liveBrokers) {
        return liveBrokers.level().isAtLeast(FeatureLevel.V2)
                && hasEnoughWriters(false)
                && Stream.of(followers)
                        .filter(follower -> state.isr().contains(follower.broker))
                        .allMatch(follower -> follower.subscribed
                                && follower.position.getStoredOffset() >= leaderEnd
                                && liveBrokers.mayJoinIsr(follower.broker, follower.brokerEpoch));
    }

    private boolean hasCaughtUp(Progress follower, long startOffset, long highWatermark) {
        // The high watermark may trail the last leader's, which could have committed anything below this epoch's start.
        return follower.subscribed
                && follower.lagMs < lagLimitMs
                && follower.position.getStartOffset() >= startOffset
                && follower.position.getStoredOffset() >= Math.max(highWatermark, epochStartOffset);
    }

    private Progress progressOf(int broker) {
        for (Progress follower : followers) {
            if (follower.broker == broker) {
                return follower;
            }
        }
        throw new IllegalArgumentException("broker " + broker + " is not a follower: " + state);
    }
}
