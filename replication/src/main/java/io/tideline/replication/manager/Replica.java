package io.tideline.replication.manager;

import io.tideline.internal.Follow;
import io.tideline.internal.Position;
import io.tideline.log.Log;
import io.tideline.log.config.LogConfig;
import io.tideline.log.directory.SetAsideFolder;
import io.tideline.loop.Loop;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.replication.ReadView;
import io.tideline.replication.ReplicaRole;
import io.tideline.replication.RoleHost;
import io.tideline.replication.disk.DiskTaskRunner;
import io.tideline.replication.disk.FlushPolicy;
import io.tideline.replication.disk.LogStartTracker;
import io.tideline.replication.follower.Follower;
import io.tideline.replication.leader.Leader;
import io.tideline.replication.read.ReplicaReadView;
import io.tideline.replication.state.ElectionWait;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.ReplicaAssignment;
import io.tideline.replication.state.StateProposal;
import io.tideline.replication.state.TopicMirror;
import io.tideline.replication.stream.LeaderStream;
import io.tideline.replication.stream.ReplicationSource;
import io.tideline.v1.ErrorCode;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This broker's copy of one partition. It takes the role that the newest stored state gives it, and never acts on an
 * older one. Call it only on its {@link #loop}, unless a method says otherwise.
 */
public final class Replica implements RoleHost, ReplicationSource {
    private static final Logger LOG = LoggerFactory.getLogger(Replica.class);
    private static final long RESIGNATION_MS = 10_000;

    private final ReplicaContext context;
    private final Loop loop;
    private final Log log;
    private final DiskTaskRunner diskTasks;
    private final FlushPolicy flusher;
    private final LogStartTracker start;
    private final PendingProposal proposal;
    private final ReplicaRepair selfRepair;
    private final PendingSubscriptions pendingSubscriptions = new PendingSubscriptions();
    private volatile ReplicaAssignment assignment;
    private volatile @Nullable ReplicaRole role;
    private int lastRoleEpoch = -1;

    /** While this is true, another thread owns the log. */
    private boolean rewriting;

    private volatile @Nullable Exception fault;
    private boolean stopped;
    private boolean resigned;

    Replica(ReplicaContext context, Loop loop, Log log, ReplicaAssignment assignment) {
        this.context = context;
        this.loop = new GuardedLoop(loop, this::fail);
        this.log = log;
        this.diskTasks = new DiskTaskRunner(this.loop, context.threads(), this::fail);
        this.flusher = new FlushPolicy(
                log, this.loop, diskTasks, context.backgroundFlusher(), this::onLogChanged, this::flushIfDue);
        this.start = new LogStartTracker(log, diskTasks, this::fail, this::onLogChanged);
        this.proposal = new PendingProposal(this.loop, context.controller());
        this.selfRepair = new ReplicaRepair(context.brokerId(), log);
        this.assignment = assignment;
    }

    @Override
    public Loop loop() {
        return loop;
    }

    @Override
    public PartitionName name() {
        return assignment.name();
    }

    @Override
    public TopicId topicId() {
        return assignment.topicId();
    }

    @Override
    public PartitionState state() {
        return assignment.state();
    }

    @Override
    public LogConfig config() {
        return assignment.config();
    }

    @Override
    public Optional<TopicMirror> mirror() {
        return assignment.mirror();
    }

    /** Any thread. */
    public long startOffset() {
        return log.startOffset();
    }

    /**
     * What consumers may read of this replica. Thread-safe.
     *
     * @throws ApiException with {@code NOT_LEADER}
     */
    public ReadView readView() {
        if (role instanceof Leader leader) {
            return leader.reads().view();
        }
        throw notLeader();
    }

    /**
     * What this replica holds, whether it leads or follows. Thread-safe.
     *
     * @throws ApiException with {@code NOT_LEADER} if it does neither
     */
    public ReplicaReadView localView() {
        ReplicaRole current = role;
        if (current instanceof Leader leader) {
            return leader.reads().view();
        }
        if (current instanceof Follower follower) {
            return follower.view();
        }
        throw notLeader();
    }

    /** @throws ApiException with {@code NOT_LEADER} */
    public Leader leader() {
        assert loop.inLoop();
        if (role instanceof Leader leader) {
            return leader;
        }
        throw notLeader();
    }

    /** Takes note of a client's batch that came while this replica did not lead, as the next may come when it does. */
    public void noteRefusal(ByteBuffer batch) {
        log.noteRefusal(batch);
    }

    @Override
    public boolean resign() {
        assert loop.inLoop();
        if (resigned || !(role instanceof Leader) || state().isr().size() < 2) {
            return false;
        }
        resigned = true;
        loop.schedule(RESIGNATION_MS, () -> {
            resigned = false;
            takeRole();
        });
        endRole();
        takeRole();
        return true;
    }

    @Override
    public void onFollow(LeaderStream.Subscription subscription, Follow follow) {
        assert loop.inLoop();
        if (follow.getLeaderEpoch() > state().leaderEpoch() && isInService()) {
            pendingSubscriptions.keep(subscription, follow);
        } else if (role instanceof Leader leader) {
            leader.onFollow(subscription, follow);
        } else {
            subscription.refuse(notLeader().getMessage());
        }
    }

    @Override
    public void onPosition(LeaderStream.Subscription subscription, Position position) {
        assert loop.inLoop();
        pendingSubscriptions.onPosition(subscription, position);
        if (role instanceof Leader leader) {
            leader.onPosition(subscription, position);
        }
    }

    @Override
    public void onLeft(LeaderStream.Subscription subscription, long silentMs) {
        assert loop.inLoop();
        pendingSubscriptions.onLeft(subscription);
        if (role instanceof Leader leader) {
            leader.onLeft(subscription, silentMs);
        }
    }

    @Override
    public String toString() {
        return name().toString();
    }

    /**
     * Applies an assignment, unless its state is older than the current one. A new leader epoch fences the old role.
     */
    void assign(ReplicaAssignment next) {
        assert loop.inLoop();
        PartitionState before = state();
        if (next.state().isOlderThan(before)) {
            return;
        }
        assignment = next;
        if (before.isOlderThan(next.state())) {
            proposal.clear();
        }
        if (next.state().isLedBy(context.brokerId())
                && before.leaderEpoch() == next.state().leaderEpoch()) {
            countIsrChange(before.isr(), next.state().isr());
        } else if (next.state().isLedBy(context.brokerId()) && !before.isLedBy(context.brokerId())) {
            context.meters().elections().increment();
        }
        takeRole();
        pendingSubscriptions.replay(this::onFollow);
    }

    /** Gives up its role for good, and runs {@code done} once nothing is using the log. */
    void stop(Runnable done) {
        assert loop.inLoop();
        stopped = true;
        diskTasks.abandon();
        proposal.clear();
        flusher.cancelTimer();
        endRole();
        pendingSubscriptions.replay(this::onFollow);
        diskTasks.whenIdle(done);
    }

    @Override
    public void fail(Exception cause) {
        assert loop.inLoop();
        LOG.error("{} is offline on this broker: {}", this, cause.getMessage(), cause);
        if (fault == null) {
            fault = cause;
            diskTasks.abandon();
            flusher.cancelTimer();
            endRole();
            takeRole();
        }
    }

    @Override
    public void propose(StateProposal.Change change) {
        proposal.propose(new StateProposal(name(), topicId(), state().version(), change));
    }

    @Override
    public long storedOffset() {
        return flusher.storedOffset();
    }

    @Override
    public void advanceStartOffset(long offset) {
        start.advanceTo(offset);
    }

    @Override
    public long storedStartOffset() {
        return start.storedOffset();
    }

    /** Followers apply retention too, so that one which is cut off or has a full disk still frees space. */
    void applyRetention(RetentionLog removals) {
        assert loop.inLoop();
        if (isInService() && !rewriting && !assignment.isCopying()) {
            log.expired().ifPresent(expired -> {
                start.advanceTo(expired.endOffset());
                if (log.startOffset() >= expired.endOffset()) {
                    removals.onRemoved(name(), expired);
                }
            });
        }
    }

    void rollIfOverdue() {
        assert loop.inLoop();
        if (isInService() && !rewriting) {
            try {
                log.rollIfOverdue();
            } catch (IOException e) {
                fail(e);
            }
        }
    }

    @Override
    public void flushIfDue() {
        if (isInService()) {
            flusher.flushIfDue();
        }
    }

    @Override
    public void flushTo(long offset) {
        if (isInService()) {
            flusher.flushTo(offset);
        }
    }

    void onLogChanged() {
        assert loop.inLoop();
        if (role != null) {
            role.onLogChanged();
        }
    }

    @Override
    public void rewriteLog(Rewrite rewrite) {
        endRole();
        rewriting = true;
        diskTasks.once(
                rewrite::run,
                shortage -> {
                    LOG.warn("{} could not change its log, and will try again: {}", this, shortage.toString());
                    if (log.isHalfTruncated()) {
                        loop.schedule(DiskTaskRunner.RETRY_MS, this::finishTruncation);
                    } else {
                        endRewrite();
                        loop.schedule(DiskTaskRunner.RETRY_MS, this::takeRole);
                    }
                },
                () -> {
                    endRewrite();
                    takeRole();
                });
    }

    /** A half truncated log can take no role. If it was elected meanwhile, another in-sync replica must lead. */
    private void finishTruncation() {
        if (isInService()) {
            if (state().isLedBy(context.brokerId()) && state().isr().size() > 1) {
                propose(new StateProposal.ResignReplica());
            }
            rewriteLog(log::finishTruncation);
        }
    }

    private void endRewrite() {
        rewriting = false;
        start.onRewritten();
    }

    @Override
    public ApiException notLeader() {
        PartitionState state = state();
        if (fault != null && state.isLedBy(context.brokerId())) {
            return new ApiException(
                    ErrorCode.STORAGE_FAILURE,
                    "%s is offline on broker %d: %s".formatted(this, context.brokerId(), fault.getMessage()));
        }
        return notLeader(name(), state, context.brokerId());
    }

    /** What {@code broker} tells a client that took it for the leader. */
    public static ApiException notLeader(PartitionName name, PartitionState state, int broker) {
        if (state.leader().isEmpty()) {
            return new ApiException(
                    ErrorCode.NOT_LEADER,
                    "%s has no leader. It is waiting for %s.".formatted(name, ElectionWait.describe(state)));
        }
        if (state.isLedBy(broker)) {
            return new ApiException(ErrorCode.NOT_LEADER, "Broker %d is not ready to lead %s.".formatted(broker, name));
        }
        int leader = state.leader().getAsInt();
        return new ApiException(ErrorCode.NOT_LEADER, "%s is led by broker %d, not %d.".formatted(name, leader, broker))
                .withLeader(leader, state.leaderEpoch());
    }

    private boolean isInService() {
        return fault == null && !stopped;
    }

    /** Brings what the replica does in line with the stored state and with the health of its log. */
    void takeRole() {
        assert loop.inLoop();
        PartitionState state = state();
        if (stopped) {
            return;
        }
        if (fault != null) {
            StateProposal.fromOffline(
                            state,
                            context.brokerId(),
                            context.liveBrokers().get().level())
                    .ifPresent(this::propose);
            return;
        }
        if (rewriting) {
            return;
        }
        if (!log.config().equals(config())) {
            log.reconfigure(config());
        }
        flusher.flushIfDue();
        if (role != null && role.leaderEpoch() != state.leaderEpoch()) {
            endRole();
        }
        if (log.isStale() && state.leader().isPresent()) {
            resolveStaleLog(state);
            return;
        }
        if (log.corruption().isPresent() && repair(state)) {
            return;
        }
        if (role == null
                && state.leader().isPresent()
                && log.endOffset() < state.copy().restartOffset()) {
            rewriteLog(() -> log.restartAt(state.copy().restartOffset()));
            return;
        }
        if (role == null && state.isLedBy(context.brokerId()) && lastRoleEpoch == state.leaderEpoch()) {
            // A Leader must last its whole leader epoch, as a second one would not know what the first had proposed.
            propose(new StateProposal.ResignReplica());
            return;
        }
        if (role == null && state.isLedBy(context.brokerId()) && mustRaiseEpoch(state)) {
            propose(StateProposal.RaiseEpoch.above(log.lastEpoch().orElseThrow()));
            return;
        }
        if (role == null && state.leader().isPresent() && !isStoppingOutsideIsr(state) && !staysOutOfIsr(state)) {
            lastRoleEpoch = state.leaderEpoch();
            role = state.isLedBy(context.brokerId())
                    ? new Leader(this, context.leading(), log)
                    : new Follower(this, context.following(), log);
            LOG.debug("{} is led by broker {} in epoch {}", this, state.leader().getAsInt(), state.leaderEpoch());
        }
        if (role != null) {
            role.onState(state);
        } else if (state.awaitsLogEndOf(context.brokerId())) {
            propose(new StateProposal.ReportLogEnd(selfRepair.reportLogEnd(state)));
        }
    }

    /** A new leader's epoch must be above its log's. Recovered metadata may lack the raise that put it there. */
    private boolean mustRaiseEpoch(PartitionState state) {
        return log.lastEpoch().orElse(-1) >= state.leaderEpoch()
                && context.liveBrokers().get().level().isAtLeast(FeatureLevel.V2);
    }

    /** A stale log is kept for as long as it may be the best that is left, and counts again if it was elected. */
    private void resolveStaleLog(PartitionState state) {
        boolean elected = state.vouchesFor(context.brokerId());
        rewriteLog(() -> {
            if (!elected) {
                log.restartAt(0, SetAsideFolder.Reason.STRAY);
            }
            log.setStale(false);
        });
    }

    /** A stopping broker that has left the ISR does not follow, which would only take the new leader's time. */
    private boolean isStoppingOutsideIsr(PartitionState state) {
        return !state.isr().contains(context.brokerId())
                && context.liveBrokers().get().isStopping(context.brokerId());
    }

    private boolean staysOutOfIsr(PartitionState state) {
        return resigned && !state.isr().contains(context.brokerId()) && state.hasEnoughInSync();
    }

    /** @return whether the repair leaves no room for a role */
    private boolean repair(PartitionState state) {
        ReplicaRepair.Step step = selfRepair.next(state, lastRoleEpoch);
        if (step != ReplicaRepair.Step.KEEP_SERVING) {
            endRole();
        }
        switch (step) {
            case KEEP_SERVING -> {}
            case RESIGN -> propose(new StateProposal.ResignReplica());
            case SET_ASIDE -> {
                context.meters().repairs().increment();
                rewriteLog(log::setAsideDamage);
            }
        }
        return step != ReplicaRepair.Step.KEEP_SERVING;
    }

    private void endRole() {
        ReplicaRole ending = role;
        // The field is cleared first, because the requests that the role fails as it closes must find it gone.
        role = null;
        if (ending != null) {
            ending.close();
        }
    }

    private void countIsrChange(Set<Integer> before, Set<Integer> after) {
        before.stream()
                .filter(id -> !after.contains(id))
                .forEach(id -> context.meters().isrShrinks().increment());
        after.stream()
                .filter(id -> !before.contains(id))
                .forEach(id -> context.meters().isrExpansions().increment());
    }
}
