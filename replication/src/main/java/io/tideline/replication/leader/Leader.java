package io.tideline.replication.leader;

import io.tideline.internal.Follow;
import io.tideline.internal.Position;
import io.tideline.log.Log;
import io.tideline.log.state.EpochOffset;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import io.tideline.record.BatchView;
import io.tideline.replication.ReplicaRole;
import io.tideline.replication.RoleHost;
import io.tideline.replication.read.ReplicaLogReader;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.stream.LeaderStream;
import io.tideline.replication.txn.TransactionalAppender;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * A replica that leads, for one leader epoch. It pushes its log to its followers, and advances the high watermark by
 * what they report. Clients are served by its {@link #appender} and {@link #reads}. Call it only on the replica's loop.
 */
public final class Leader implements ReplicaRole {
    private static final long TICK_MS = 100;

    private final RoleHost replica;
    private final LeaderServices services;
    private final Log log;
    private final int epoch;
    private final IsrTracker isr;
    private final LeadershipTransfer transfer;
    private final ReplicaLogReader reader;
    private final LeaderAppender appender;
    private final LeaderReader reads;
    private final DeleteRecordsTracker trims;
    private final LeadershipCheck leadershipCheck;
    private final TransactionalAppender transactions;
    private final Map<Integer, FollowerReplicator> replicators = new TreeMap<>();
    private final CoalescedTask push;
    private final @Nullable PromotionTracker promotion;
    private final @Nullable LeaderListener leaderListener;
    private Loop.@Nullable Timer tick;
    private boolean closed;

    /** Where the log's files end while a shortage keeps its later records out of them. */
    private long stuckAt = Long.MAX_VALUE;

    public Leader(RoleHost replica, LeaderServices services, Log log) {
        this.replica = replica;
        this.services = services;
        this.log = log;
        this.epoch = replica.state().leaderEpoch();
        this.isr = new IsrTracker(services.brokerId(), replica.state(), log.endOffset(), services.lagLimitMs());
        this.transfer = new LeadershipTransfer(services.brokerId(), isr);
        this.reader = new ReplicaLogReader(replica, log, services.threads());
        this.push = new CoalescedTask(replica.loop(), this::push);
        this.leadershipCheck = new LeadershipCheck(replica, isr, services.controller(), this::announceLeadershipCheck);
        this.promotion = replica.mirror()
                .map(link -> new PromotionTracker(replica, log, this::onAppended, services.liveBrokers()))
                .orElse(null);
        this.appender = new LeaderAppender(
                replica,
                services,
                log,
                leadershipCheck,
                new InSyncFlush(replica.loop(), log, isr, replica::flushTo, this::announceFlush),
                this::onAppended,
                this::onLogChanged,
                promotion);
        this.reads = new LeaderReader(replica, log, reader, isr, leadershipCheck);
        this.trims = new DeleteRecordsTracker(replica, log, reads, replica::advanceStartOffset);
        this.transactions = new TransactionalAppender(replica, log, appender, services.transactionCheck());
        this.leaderListener = services.listeners()
                .listenerFor(new LeaderListener.LeaderContext(
                        replica,
                        epoch,
                        appender,
                        reads,
                        transactions,
                        leadershipCheck,
                        replica::resign,
                        replica.mirror().map(link -> new MirrorAppender(replica, log, appender))))
                .orElse(null);
    }

    public Optional<LeaderListener> leaderListener() {
        return Optional.ofNullable(leaderListener);
    }

    public LeaderAppender appender() {
        return appender;
    }

    /** Thread-safe, though of the reader only its view and its offsets are. */
    public LeaderReader reads() {
        return reads;
    }

    public TransactionalAppender transactions() {
        return transactions;
    }

    public DeleteRecordsTracker trims() {
        return trims;
    }

    /** The log end offsets by broker id, for this leader and each follower that has reported to it. */
    public Map<Integer, Long> endOffsets() {
        Map<Integer, Long> endOffsets = isr.endOffsets();
        endOffsets.put(services.brokerId(), log.endOffset());
        return endOffsets;
    }

    /** About how much the replicas that a reassignment is adding have left to copy. */
    public long bytesToMove() {
        Map<Integer, Long> ends = isr.endOffsets();
        long start = log.startOffset();
        long records = replica.state().targetReplicas().stream()
                .filter(broker -> !replica.state().isr().contains(broker))
                .mapToLong(broker -> log.endOffset() - Math.max(start, ends.getOrDefault(broker, start)))
                .sum();
        return (long) ((double) log.sizeInBytes() * records / Math.max(1, log.endOffset() - start));
    }

    @Override
    public int leaderEpoch() {
        return epoch;
    }

    @Override
    public void onState(PartitionState state) {
        isr.onState(state);
        if (transfer.onState(state, services.liveBrokers().get().isStopping(services.brokerId()))) {
            pushSoon();
        }
        for (FollowerReplicator replicator : replicators.values()) {
            if (replicator.throttle().isWaiting()) {
                // Its throttle may have been lifted.
                pushSoon();
            }
        }
        appender.onState();
        onLogChanged();
    }

    @Override
    public void onLogChanged() {
        advanceHighWatermark();
        keepTicking();
    }

    @Override
    public void close() {
        closed = true;
        if (tick != null) {
            tick.cancel();
        }
        ApiException notLeader = replica.notLeader();
        for (FollowerReplicator replicator : replicators.values()) {
            replicator.close();
            replicator.subscription().refuse(notLeader.getMessage());
        }
        replicators.clear();
        if (leaderListener != null) {
            leaderListener.onResignation(notLeader);
        }
        reader.close();
        transactions.close(notLeader);
        appender.close(notLeader);
        reads.close(notLeader);
        trims.close(notLeader);
        leadershipCheck.close(notLeader);
    }

    /** Accepts a follower's subscription, or fences it if its leader epoch or broker epoch is not the current one. */
    public void onFollow(LeaderStream.Subscription subscription, Follow follow) {
        if (follow.getLeaderEpoch() != epoch) {
            subscription.refuse("it leads epoch " + epoch + ", not " + follow.getLeaderEpoch());
        } else if (!isr.accepts(subscription.brokerId(), subscription.brokerEpoch())) {
            subscription.refuse("it does not know this registration of the broker as a replica");
        } else {
            FollowerReplicator replaced = replicators.get(subscription.brokerId());
            if (replaced != null) {
                drop(replaced, "a newer subscription replaced this one");
            }
            if (checkIsPrefix(subscription, follow)) {
                Position position = follow.getPosition();
                replicators.put(
                        subscription.brokerId(),
                        new FollowerReplicator(
                                new ReplicatorOwner(),
                                replica,
                                services,
                                log,
                                reader,
                                subscription,
                                position.getEndOffset()));
                isr.onSubscribed(subscription.brokerId(), subscription.brokerEpoch());
                onPosition(subscription, position);
                proposeIsrChange();
            }
        }
    }

    public void onPosition(LeaderStream.Subscription subscription, Position position) {
        FollowerReplicator replicator = replicatorOf(subscription);
        if (replicator != null) {
            replicator.onReceived(position);
            isr.onPosition(subscription.brokerId(), position, replicableEnd());
            advanceHighWatermark();
            if (transfer.isTransferee(subscription.brokerId())) {
                pushSoon();
            }
            // Under load a joining follower is at the high watermark only at moments like this, which a tick would
            // miss.
            if (!replica.state().isr().contains(subscription.brokerId()) || position.getCannotWrite()) {
                proposeIsrChange();
            }
            keepTicking();
        }
    }

    public void onLeft(LeaderStream.Subscription subscription, long silentMs) {
        FollowerReplicator replicator = replicatorOf(subscription);
        if (replicator != null) {
            replicator.close();
            replicators.remove(subscription.brokerId());
            isr.onUnsubscribed(subscription.brokerId(), silentMs);
            if (replica.state().isr().contains(subscription.brokerId())) {
                services.backgroundFlusher().onPeerLost();
            }
            keepTicking();
        }
    }

    private void drop(FollowerReplicator replicator, String reason) {
        replicator.subscription().refuse(reason);
        onLeft(replicator.subscription(), 0);
    }

    /** Pushes once the loop's current task is over, so that everything appended in it leaves as one chunk. */
    private void pushSoon() {
        push.request();
    }

    /** A tombstone must outlast every replica's copy of what it deletes, or an election could bring that back. */
    private long cleanedEverywhere() {
        return isr.lowestOfAll(log.cleanedOffset(), Position::getCleanedOffset);
    }

    /**
     * Whether the follower's log is a prefix of this one. If not, tells it where to truncate, by leader epoch
     * (KIP-101).
     */
    private boolean checkIsPrefix(LeaderStream.Subscription subscription, Follow follow) {
        long theirEnd = follow.getPosition().getEndOffset();
        // An empty log starts at an offset that some leader had committed, so there is nothing to disagree on.
        if (!follow.hasLastEpoch() && theirEnd >= log.startOffset() && theirEnd <= log.endOffset()) {
            return true;
        }
        Optional<EpochOffset> ours = follow.hasLastEpoch() ? log.endOfEpoch(follow.getLastEpoch()) : Optional.empty();
        if (ours.isEmpty() || Math.min(theirEnd, ours.get().endOffset()) < log.startOffset()) {
            subscription.restartAt(log.startOffset());
            return false;
        }
        if (ours.get().epoch() != follow.getLastEpoch() || ours.get().endOffset() < theirEnd) {
            subscription.diverge(ours.get().epoch(), ours.get().endOffset());
            return false;
        }
        return true;
    }

    private @Nullable FollowerReplicator replicatorOf(LeaderStream.Subscription subscription) {
        FollowerReplicator replicator = replicators.get(subscription.brokerId());
        return replicator != null && replicator.subscription().equals(subscription) ? replicator : null;
    }

    private void onAppended(ByteBuffer batch, AppendInfo appended) {
        if (leaderListener != null && !appended.duplicate()) {
            leaderListener.onAppended(BatchView.of(batch));
        }
        if (services.quotas().mayLimit(replica)) {
            replicators.values().forEach(replicator -> replicator.throttle().onAppended(batch.remaining()));
        }
        push.request();
    }

    private void announceLeadershipCheck() {
        replicators.values().forEach(FollowerReplicator::pushOffsets);
        onLogChanged();
    }

    private void announceFlush() {
        askFollowersToFlush();
        // Without followers, and with the log flushed already, nothing else would find that the wait is over.
        pushSoon();
    }

    private void askFollowersToFlush() {
        replicators.forEach((broker, replicator) -> replicator.askToFlush(isr.flushOffsetOf(broker)));
    }

    private void push() {
        if (closed) {
            return;
        }
        // This iterates over a copy, because a failed read removes its replicator from the map.
        for (FollowerReplicator replicator : replicators.values().toArray(new FollowerReplicator[0])) {
            replicator.push();
            replicator.pushFlushOffset();
        }
        replica.flushIfDue();
        onLogChanged();
    }

    /** Followers are neither sent records that cannot be written here, nor blamed for lacking them. */
    private long replicableEnd() {
        return Math.min(stuckAt, log.endOffset());
    }

    /** Advances the high watermark to what the ISR has stored, and completes the requests that waited for it. */
    private void advanceHighWatermark() {
        if (closed) {
            return;
        }
        long wasStuckAt = stuckAt;
        stuckAt = log.isStuck() ? log.writtenOffset() : Long.MAX_VALUE;
        if (stuckAt > wasStuckAt) {
            pushSoon();
        }
        long committed = isr.committedEnd(replica.storedOffset());
        if (committed > log.highWatermark()) {
            log.setHighWatermark(committed);
        }
        appender.onProgress();
        reads.onProgress();
        leadershipCheck.onProgress();
        // With too few in sync, a replica outside the ISR may be elected, and it has not heard of the trim.
        if (replica.state().hasEnoughInSync()) {
            trims.onTrimmedEverywhere(isr.lowestInSync(replica.storedStartOffset(), Position::getStartOffset));
        }
        log.setTombstoneHorizon(cleanedEverywhere());
        if (promotion != null) {
            promotion.onProgress(committed);
        }
    }

    private void keepTicking() {
        if (tick == null
                && !closed
                && (isr.needsTicks(replicableEnd(), appender.canStore())
                        || replicators.values().stream().anyMatch(FollowerReplicator::hasUnsentOffsets))) {
            tick = replica.loop().schedule(TICK_MS, this::onTick);
        }
    }

    /** Time is counted in ticks of this loop, so a pause or a stuck disk here is not held against a follower. */
    private void onTick() {
        tick = null;
        isr.onTick(TICK_MS, replicableEnd(), broker -> {
            FollowerReplicator replicator = replicators.get(broker);
            return replicator != null && replicator.isLeaderLimited();
        });
        proposeIsrChange();
        replicators.values().forEach(FollowerReplicator::pushOffsets);
        keepTicking();
    }

    /** Asks the controller to shrink or expand the ISR if that is due, as Kafka's AlterPartition does. */
    private void proposeIsrChange() {
        if (!closed) {
            isr.propose(
                            log.startOffset(),
                            log.highWatermark(),
                            replicableEnd(),
                            appender.canStore(),
                            services.liveBrokers().get())
                    .ifPresent(replica::propose);
            askFollowersToFlush();
        }
    }

    private final class ReplicatorOwner implements FollowerReplicator.Owner {
        @Override
        public void pushSoon() {
            Leader.this.pushSoon();
        }

        @Override
        public void drop(FollowerReplicator replicator, String reason) {
            Leader.this.drop(replicator, reason);
        }

        @Override
        public long replicationLimitFor(int follower) {
            return transfer.limitFor(follower, replicableEnd());
        }

        @Override
        public long cleanedEverywhere() {
            return Leader.this.cleanedEverywhere();
        }

        @Override
        public long leadershipCheckNumber() {
            return leadershipCheck.number();
        }
    }
}
