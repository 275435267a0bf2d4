package io.tideline.client.internal.group;

import com.google.common.primitives.Ints;
import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.CoordinatorClient;
import io.tideline.client.internal.cluster.Wakeup;
import io.tideline.client.internal.consumer.GroupSettings;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GroupsGrpc;
import io.tideline.v1.HeartbeatRequest;
import io.tideline.v1.HeartbeatResponse;
import io.tideline.v1.LeaveGroupRequest;
import io.tideline.v1.LeaveGroupResponse;
import io.tideline.v1.Membership;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * A consumer's membership of its group (KIP-848), kept alive by heartbeats from the event loop. It joins when the
 * application polls, and drops out when it leaves, is fenced, loses touch with the coordinator, or exceeds
 * {@code max.poll.interval.ms}. Thread-safe.
 */
final class MembershipManager {
    private static final Logger LOG = LoggerFactory.getLogger(MembershipManager.class);

    /** The least time between heartbeats. It prevents a busy loop when the coordinator answers them at once. */
    private static final long MIN_GAP_NANOS = TimeUnit.MILLISECONDS.toNanos(50);

    private final ClusterConnection cluster;
    private final CoordinatorClient coordinator;
    private final GroupSettings settings;
    private final Runnable onChange;
    private final Wakeup wakeup;
    private final String id = UUID.randomUUID().toString();
    private final AssignmentState assignmentState = new AssignmentState();

    private List<String> topics = List.of();

    /** The current session. Null while the member is not in the group. */
    private @Nullable Session session;

    private CompletableFuture<?> leaving = CompletableFuture.completedFuture(null);
    private @Nullable ApiException unreported;
    private boolean hasEverJoined;
    private long polledAt;
    /** Numbers the member's requests, so that the coordinator can order them. Like the id, it outlasts a session. */
    private long serial;

    /** One period of membership. A commit is tied to it, because the next session may resume from older offsets. */
    private final class Session implements CommitIdentity {
        int epoch;
        int heartbeats;
        /** When the last answered heartbeat was sent. The coordinator renewed the session no sooner than that. */
        long renewedAt;

        long sentAt;
        long heartbeatAt = System.nanoTime();
        Duration interval = Duration.ZERO;

        @Nullable
        Duration sessionTimeout;

        @Nullable
        CompletableFuture<HeartbeatResponse> heartbeat;

        @Override
        public Optional<Membership> membershipFor(Collection<PartitionName> partitions) {
            synchronized (MembershipManager.this) {
                checkDeadlines(System.nanoTime());
                if (!equals(session) || epoch == 0 || !assignmentState.held().containsAll(partitions)) {
                    throw notOwner(partitions);
                }
                return Optional.of(membership());
            }
        }

        @Override
        public Map<String, String> topicIds() {
            synchronized (MembershipManager.this) {
                return assignmentState.heldTopicIds();
            }
        }

        Membership membership() {
            return Membership.newBuilder()
                    .setMemberId(id)
                    .setMemberEpoch(epoch)
                    .setSerial(++serial)
                    .build();
        }

        void abandonHeartbeat() {
            if (heartbeat != null) {
                heartbeat.cancel(false);
                heartbeat = null;
            }
        }
    }

    /**
     * @param onChange called, on any thread, when {@link #poll} may have a rebalance step or a failure to report
     */
    MembershipManager(
            ClusterConnection cluster, CoordinatorClient coordinator, GroupSettings settings, Runnable onChange) {
        this.cluster = cluster;
        this.coordinator = coordinator;
        this.settings = settings;
        this.onChange = onChange;
        this.wakeup = new Wakeup(cluster, this::runPass);
    }

    synchronized void subscribe(List<String> wanted) {
        if (session != null && !topics.equals(wanted)) {
            session.abandonHeartbeat();
            heartbeatNow(session);
        }
        topics = wanted;
    }

    /**
     * Records that the application is alive, and returns its next rebalance step, if it has one.
     *
     * @throws ApiException once, if the group has rejected the member. The next poll joins again
     */
    synchronized @Nullable RebalanceStep poll() {
        long now = System.nanoTime();
        checkDeadlines(now);
        polledAt = now;
        RebalanceStep step = assignmentState.next();
        if (step != null) {
            return step;
        }
        if (unreported != null) {
            ApiException failure = unreported;
            unreported = null;
            throw failure;
        }
        if (session == null) {
            session = new Session();
            wakeup.wake();
        }
        return null;
    }

    /** The application has finished with these revoked partitions. */
    synchronized void release(Set<PartitionName> partitions) {
        assignmentState.release(partitions);
        if (session != null) {
            heartbeatNow(session);
        }
    }

    /** The one step that takes every partition from the application, before it {@linkplain #leave leaves}. */
    synchronized @Nullable RebalanceStep lastStep() {
        checkDeadlines(System.nanoTime());
        return assignmentState.last();
    }

    /** Leaves the group. The future completes when the coordinator has answered, or the retries have ended. */
    synchronized CompletableFuture<?> leave() {
        if (session != null) {
            end();
            var request = LeaveGroupRequest.newBuilder()
                    .setGroup(settings.id())
                    .setMemberId(id)
                    .setInstanceId(settings.instanceId());
            leaving = coordinator.call(GroupsGrpc.getLeaveGroupMethod(), request.build(), LeaveGroupResponse::getError);
            leaving.whenComplete((response, error) -> wakeup.wake());
        }
        unreported = null;
        return leaving;
    }

    synchronized CommitIdentity identity() {
        return session != null
                ? session
                : partitions -> {
                    throw notOwner(partitions);
                };
    }

    private ApiException notOwner(Collection<PartitionName> partitions) {
        return new ApiException(
                ErrorCode.FENCED_MEMBER,
                ("Group '%s' no longer gives this consumer all of %s, so it may not commit them. Their next reader"
                                + " starts from the last commit. Poll again to carry on.")
                        .formatted(settings.id(), partitions));
    }

    private void heartbeatNow(Session current) {
        current.heartbeatAt = System.nanoTime();
        wakeup.wake();
    }

    private synchronized void runPass() {
        long now = System.nanoTime();
        checkDeadlines(now);
        Session current = session;
        if (current == null) {
            return;
        }
        wakeup.setFor(polledAt + settings.maxPollInterval().toNanos());
        if (current.sessionTimeout != null) {
            wakeup.setFor(current.renewedAt + current.sessionTimeout.toNanos());
        }
        // A leave that is still being retried would undo a join that overtook it.
        if (current.heartbeat != null || !leaving.isDone()) {
            return;
        }
        if (now - current.heartbeatAt < 0) {
            wakeup.setFor(current.heartbeatAt);
            return;
        }
        var heartbeat = coordinator.call(
                GroupsGrpc.getHeartbeatMethod(), () -> request(current), HeartbeatResponse::getError, current.interval);
        current.heartbeat = heartbeat;
        int number = ++current.heartbeats;
        current.heartbeatAt = now + MIN_GAP_NANOS;
        heartbeat.whenComplete((response, error) -> cluster.post(() -> onEnded(current, number, response, error)));
    }

    private synchronized HeartbeatRequest request(Session current) {
        current.sentAt = System.nanoTime();
        return HeartbeatRequest.newBuilder()
                .setGroup(settings.id())
                .setMember(current.membership())
                .setInstanceId(settings.instanceId())
                .setSessionTimeoutMs(settings.sessionTimeoutMs())
                .setClientId(cluster.settings().clientId())
                .addAllTopics(topics)
                .addAllOwned(assignmentState.owned())
                .setRebalanceTimeoutMs(
                        Ints.saturatedCast(settings.maxPollInterval().toMillis()))
                .setWait(true)
                .build();
    }

    private synchronized void onEnded(
            Session current, int number, HeartbeatResponse response, @Nullable Throwable error) {
        if (current.heartbeat == null || current.heartbeats != number) {
            return;
        }
        current.heartbeat = null;
        long now = System.nanoTime();
        // The response may have waited in the socket while this process was paused, so the session may have expired.
        checkDeadlines(now);
        if (!current.equals(session)) {
            return;
        }
        if (error == null) {
            onAnswer(current, response, now);
        } else {
            onRefused(current, ClientErrors.from(error));
        }
        wakeup.wake();
    }

    private void onAnswer(Session current, HeartbeatResponse response, long now) {
        boolean changed =
                assignmentState.assign(response.getAssignedList()) || current.epoch != response.getMemberEpoch();
        int asked = settings.sessionTimeoutMs();
        if (!hasEverJoined && asked != 0 && asked != response.getSessionTimeoutMs()) {
            LOG.warn(
                    "The session timeout in group '{}' is {} ms, because session.timeout.ms needs feature level 2.",
                    settings.id(),
                    response.getSessionTimeoutMs());
        }
        hasEverJoined = true;
        current.epoch = response.getMemberEpoch();
        current.renewedAt = current.sentAt;
        current.interval = Duration.ofMillis(response.getHeartbeatIntervalMs());
        current.sessionTimeout = Duration.ofMillis(response.getSessionTimeoutMs());
        if (changed) {
            current.heartbeatAt = now;
            onChange.run();
        } else if (assignmentState.isRevoking()) {
            // During a revocation the coordinator answers heartbeats at once. The release sends the next one early.
            current.heartbeatAt = now + current.interval.toNanos();
        }
    }

    private void onRefused(Session current, ApiException failure) {
        if (failure.code() == ErrorCode.FENCED_MEMBER
                && current.epoch == 0
                && !settings.instanceId().isEmpty()) {
            // Another process has the instance id, so the group has no place for this one, and joining again would
            // spin.
            unreported = new ApiException(ErrorCode.GROUP_FULL, failure.getMessage());
            end();
        } else if (failure.code() == ErrorCode.UNKNOWN_MEMBER || failure.code() == ErrorCode.FENCED_MEMBER) {
            LOG.warn("Joining group '{}' again. {}", settings.id(), failure.getMessage());
            end();
        } else if (failure.code() != ErrorCode.TIMED_OUT || !hasEverJoined) {
            unreported = ClientErrors.withOutcome(failure, false);
            end();
        }
    }

    /**
     * Enforces the poll and session timeouts. Both threads call it, since after a process pause either may run first.
     */
    private void checkDeadlines(long now) {
        if (session == null) {
            return;
        }
        if (now - polledAt >= settings.maxPollInterval().toNanos()) {
            LOG.warn(
                    "Leaving group '{}' until the next poll: there was none for {} ms (max.poll.interval.ms).",
                    settings.id(),
                    settings.maxPollInterval().toMillis());
            leave();
        } else if (session.sessionTimeout != null && now - session.renewedAt >= session.sessionTimeout.toNanos()) {
            LOG.warn(
                    "Joining group '{}' again: its coordinator was silent for the session timeout of {} ms.",
                    settings.id(),
                    session.sessionTimeout.toMillis());
            end();
        }
    }

    private void end() {
        if (session != null) {
            session.abandonHeartbeat();
        }
        session = null;
        assignmentState.loseAll();
        onChange.run();
    }
}
