package io.tideline.replication;

import io.tideline.internal.Follow;
import io.tideline.internal.Position;
import io.tideline.log.Appended;
import io.tideline.log.EpochOffset;
import io.tideline.log.Log;
import io.tideline.model.Failure;
import io.tideline.record.BatchView;
import io.tideline.replication.loop.CoalescedTask;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.stream.FeedSession;
import io.tideline.replication.stream.PieceLimits;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * A replica that leads, for one epoch. It feeds its followers, and moves the high watermark by what they report. Clients
 * are served by its {@link #writes} and {@link #reads}. Call it only on the replica's loop.
 */
public final class Leader implements Role {
    private static final long TICK_MS = 100;

    private final Replica replica;
    private final ReplicaContext context;
    private final Log log;
    private final int epoch;
    private final IsrTracker isr;
    private final Succession succession;
    private final LogReader reader;
    private final Writes writes;
    private final Reads reads;
    private final Trims trims;
    private final RollCall rollCall;
    private final Transactions transactions;
    private final Map<Integer, Feed> feeds = new TreeMap<>();
    private final CoalescedTask push;
    private final @Nullable Tenant tenant;
    private Loop.@Nullable Timer tick;
    private boolean closed;

    Leader(Replica replica, ReplicaContext context, Log log) {
        this.replica = replica;
        this.context = context;
        this.log = log;
        this.epoch = replica.state().leaderEpoch();
        this.isr = new IsrTracker(context.brokerId(), replica.state(), log.endOffset(), context.lagLimitMs());
        this.succession = new Succession(context.brokerId(), isr);
        this.reader = new LogReader(replica, log, context.threads());
        this.push = new CoalescedTask(replica.loop(), this::push);
        this.rollCall = new RollCall(replica, isr, context.controller(), this::announceRollCall);
        this.writes = new Writes(
                replica,
                context,
                log,
                rollCall,
                new InSyncFlush(replica, log, isr, this::announceFlush),
                this::onAppended);
        this.reads = new Reads(replica, log, reader, isr, rollCall);
        this.trims = new Trims(replica, log, reads);
        this.transactions = new Transactions(replica, log, writes, context.transactionCheck());
        this.tenant = context.tenants()
                .tenantFor(new Tenant.Lease(replica, epoch, writes, reads, transactions, rollCall))
                .orElse(null);
    }

    public Optional<Tenant> tenant() {
        return Optional.ofNullable(tenant);
    }

    public Writes writes() {
        return writes;
    }

    /** Any thread. */
    public Reads reads() {
        return reads;
    }

    public Transactions transactions() {
        return transactions;
    }

    public Trims trims() {
        return trims;
    }

    /** Broker id to end offset, for this leader and each follower that has reported to it. */
    public Map<Integer, Long> endOffsets() {
        Map<Integer, Long> endOffsets = isr.endOffsets();
        endOffsets.put(context.brokerId(), log.endOffset());
        return endOffsets;
    }

    /** About how much the replicas that a move is adding have left to copy. */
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
        if (succession.onState(state, context.roster().get().isStopping(context.brokerId()))) {
            pushSoon();
        }
        writes.onState();
        onLogChanged();
    }

    @Override
    public void onLogChanged() {
        advance();
        keepTicking();
    }

    @Override
    public void close() {
        closed = true;
        if (tick != null) {
            tick.cancel();
        }
        Failure notLeader = replica.notLeader();
        for (Feed feed : feeds.values()) {
            feed.close();
            feed.subscription().refuse(notLeader.getMessage());
        }
        feeds.clear();
        if (tenant != null) {
            tenant.onEvicted(notLeader);
        }
        reader.close();
        transactions.close(notLeader);
        writes.close(notLeader);
        reads.close(notLeader);
        trims.close(notLeader);
        rollCall.close(notLeader);
    }

    void onFollow(FeedSession.Subscription subscription, Follow follow) {
        if (follow.getLeaderEpoch() != epoch) {
            subscription.refuse("it leads epoch " + epoch + ", not " + follow.getLeaderEpoch());
        } else if (!isr.accepts(subscription.brokerId(), subscription.brokerEpoch())) {
            subscription.refuse("it does not know this registration of the broker as a replica");
        } else {
            Feed replaced = feeds.get(subscription.brokerId());
            if (replaced != null) {
                drop(replaced, "a newer subscription replaced this one");
            }
            if (continuesOurLog(subscription, follow)) {
                Position position = follow.getPosition();
                feeds.put(subscription.brokerId(), new Feed(this, log, subscription, position.getEndOffset()));
                isr.onSubscribed(subscription.brokerId(), subscription.brokerEpoch());
                onPosition(subscription, position);
                proposeIsrChange();
            }
        }
    }

    void onPosition(FeedSession.Subscription subscription, Position position) {
        Feed feed = feedOf(subscription);
        if (feed != null) {
            feed.onReceived(position);
            isr.onPosition(subscription.brokerId(), position, log.endOffset());
            advance();
            if (succession.isHeir(subscription.brokerId())) {
                pushSoon();
            }
            // Under load a joining follower is at the watermark only at moments like this one, which a tick would miss.
            if (!replica.state().isr().contains(subscription.brokerId()) || position.getCannotWrite()) {
                proposeIsrChange();
            }
            keepTicking();
        }
    }

    void onLeft(FeedSession.Subscription subscription, long silentMs) {
        Feed feed = feedOf(subscription);
        if (feed != null) {
            feed.close();
            feeds.remove(subscription.brokerId());
            isr.onUnsubscribed(subscription.brokerId(), silentMs);
            if (replica.state().isr().contains(subscription.brokerId())) {
                context.backgroundFlusher().onPeerLost();
            }
            keepTicking();
        }
    }

    void drop(Feed feed, String reason) {
        feed.subscription().refuse(reason);
        onLeft(feed.subscription(), 0);
    }

    /** Pushes once this turn of the loop is over, so that everything appended in it leaves as one chunk. */
    void pushSoon() {
        push.request();
    }

    long feedLimitFor(int follower) {
        return succession.limitFor(follower, log.endOffset());
    }

    FeedPace paceFor(int follower, BooleanSupplier push) {
        return new FeedPace(replica, follower, context.moveThrottle(), push);
    }

    FeatureLevel level() {
        return context.roster().get().level();
    }

    PieceLimits pieceLimits() {
        return context.pieceLimits();
    }

    long rollCallNumber() {
        return rollCall.number();
    }

    LogReader reader() {
        return reader;
    }

    Loop loop() {
        return replica.loop();
    }

    /** A tombstone must outlast every replica's copy of what it deletes, or an election could bring that back. */
    long cleanedEverywhere() {
        return isr.lowestOfAll(log.cleanedOffset(), Position::getCleanedOffset);
    }

    /** If the follower's log is not a prefix of ours, tells it where to cut. */
    private boolean continuesOurLog(FeedSession.Subscription subscription, Follow follow) {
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

    private @Nullable Feed feedOf(FeedSession.Subscription subscription) {
        Feed feed = feeds.get(subscription.brokerId());
        return feed != null && feed.subscription().equals(subscription) ? feed : null;
    }

    private void onAppended(ByteBuffer batch, Appended appended) {
        if (tenant != null && !appended.duplicate()) {
            tenant.onAppended(BatchView.of(batch));
        }
        if (replica.state().move().isPresent()) {
            feeds.values().forEach(feed -> feed.pace().onAppended(batch.remaining()));
        }
        push.request();
    }

    private void announceRollCall() {
        feeds.values().forEach(Feed::pushOffsets);
        onLogChanged();
    }

    private void announceFlush() {
        askFollowersToFlush();
        // Without followers, and with the log flushed already, nothing else would find that the wait is over.
        pushSoon();
    }

    private void askFollowersToFlush() {
        feeds.forEach((broker, feed) -> feed.askToFlush(isr.flushOffsetOf(broker)));
    }

    private void push() {
        if (closed) {
            return;
        }
        // A failed read drops its feed from the map.
        for (Feed feed : feeds.values().toArray(new Feed[0])) {
            feed.push();
            feed.pushFlushOffset();
        }
        replica.flushIfDue();
        onLogChanged();
    }

    private void advance() {
        if (closed) {
            return;
        }
        long committed = isr.committedEnd(replica.storedOffset());
        if (committed > log.highWatermark()) {
            log.setHighWatermark(committed);
        }
        writes.onProgress();
        reads.onProgress();
        rollCall.onProgress();
        // With too few in sync, a replica outside the ISR may be elected, and it has not heard of the trim.
        if (replica.state().hasEnoughInSync()) {
            trims.onTrimmedEverywhere(isr.lowestInSync(replica.start().storedOffset(), Position::getStartOffset));
        }
        log.setTombstoneHorizon(cleanedEverywhere());
    }

    private void keepTicking() {
        if (tick == null
                && !closed
                && (isr.needsTicks(log.endOffset(), writes.canStore())
                        || feeds.values().stream().anyMatch(Feed::hasUnsentOffsets))) {
            tick = replica.loop().schedule(TICK_MS, this::onTick);
        }
    }

    /** Time is counted in ticks of this loop, so a pause or a stuck disk here is not held against a follower. */
    private void onTick() {
        tick = null;
        isr.onTick(TICK_MS, log.endOffset(), broker -> {
            Feed feed = feeds.get(broker);
            return feed != null && feed.isStarved();
        });
        proposeIsrChange();
        feeds.values().forEach(Feed::pushOffsets);
        keepTicking();
    }

    private void proposeIsrChange() {
        if (!closed) {
            isr.propose(
                            log.startOffset(),
                            log.highWatermark(),
                            log.endOffset(),
                            writes.canStore(),
                            context.roster().get())
                    .ifPresent(replica::propose);
            askFollowersToFlush();
        }
    }
}
