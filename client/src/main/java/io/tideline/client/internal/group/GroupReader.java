package io.tideline.client.internal.group;

import com.google.common.collect.Maps;
import com.google.common.collect.Sets;
import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.CoordinatorClient;
import io.tideline.client.internal.consumer.ConsumerAssignment;
import io.tideline.client.internal.consumer.FetchPosition;
import io.tideline.client.internal.consumer.GroupSettings;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicNames;
import io.tideline.v1.ErrorCode;
import java.time.Duration;
import java.util.Collection;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The part of a consumer that {@code group.id} adds to a {@link ConsumerAssignment}: committed offsets and, once it
 * subscribes, rebalances. It is confined to the caller's thread.
 */
public final class GroupReader<T> {
    private static final Logger LOG = LoggerFactory.getLogger(GroupReader.class);

    private final ConsumerAssignment<T> assignment;
    private final GroupSettings settings;
    private final CoordinatorClient coordinator;
    private final MembershipManager member;
    private final GroupOffsets store;
    private final CommitQueue commits;
    private final StartingOffsets starts;

    /** Null unless subscribed. */
    private @Nullable Consumer<RebalanceStep> listener;

    private boolean inListener;
    private long autoCommitAt;

    public GroupReader(ConsumerAssignment<T> assignment, GroupSettings settings) {
        this.assignment = assignment;
        this.settings = settings;
        this.coordinator = CoordinatorClient.ofGroup(assignment.cluster(), settings.id());
        this.member = new MembershipManager(assignment.cluster(), coordinator, settings, assignment::nudge);
        this.store = new GroupOffsets(coordinator, settings.id());
        this.commits = new CommitQueue(store);
        this.starts = new StartingOffsets(assignment, this::fetchCommitted);
        this.autoCommitAt = System.nanoTime() + settings.autoCommitInterval().toNanos();
    }

    public GroupSettings settings() {
        return settings;
    }

    public void subscribe(Collection<String> topics, Consumer<RebalanceStep> newListener) {
        checkNotInListener();
        if (topics.isEmpty()) {
            throw new IllegalArgumentException("Name at least one topic. To leave the group, call unsubscribe.");
        }
        if (listener == null && !assignment.partitions().isEmpty()) {
            throw new IllegalStateException("The consumer has partitions from assign. Assign it none first.");
        }
        topics.forEach(TopicNames::check);
        member.subscribe(topics.stream().distinct().sorted().toList());
        listener = newListener;
    }

    public void unsubscribe() throws InterruptedException {
        checkNotInListener();
        if (listener == null) {
            return;
        }
        try {
            RebalanceStep step = member.lastStep();
            if (step != null) {
                take(step);
            }
        } finally {
            listener = null;
            awaitLeave(member.leave());
        }
    }

    private void awaitLeave(CompletableFuture<?> leaving) throws InterruptedException {
        try {
            leaving.get(assignment.cluster().settings().setupTimeout().toNanos(), TimeUnit.NANOSECONDS);
        } catch (ExecutionException | TimeoutException e) {
            if (e.getCause() instanceof ApiException failure && failure.code() == ErrorCode.UNKNOWN_MEMBER) {
                return; // The coordinator had removed the member already.
            }
            LOG.warn(
                    "Group '{}' may not notice for a session timeout that this consumer has left: {}",
                    settings.id(),
                    e.toString());
        }
    }

    public void assign(Collection<PartitionName> partitions) throws InterruptedException {
        if (listener != null) {
            throw new IllegalStateException("The group assigns this consumer's partitions. Call unsubscribe first.");
        }
        partitions.forEach(partition -> TopicNames.check(partition.topic()));
        Set<PartitionName> dropped = Set.copyOf(Sets.difference(assignment.partitions(), Set.copyOf(partitions)));
        commitBeforeRelease(dropped);
        remove(dropped);
        add(partitions);
    }

    public List<T> poll(Duration timeout) throws InterruptedException {
        checkNotInListener();
        if (listener == null) {
            assignment.checkAssigned();
        }
        return assignment.poll(timeout, this::runPollHook);
    }

    /**
     * Rebalances and auto-commits. The poll has read nothing yet, so positions cover only what earlier polls returned.
     */
    private long runPollHook() throws InterruptedException {
        for (RebalanceStep step; listener != null && (step = member.poll()) != null; ) {
            take(step);
        }
        starts.advance();
        // A long poll must wake up in time to keep the member within max.poll.interval.ms.
        long pause = settings.maxPollInterval().toNanos() / 4;
        if (!settings.autoCommit()) {
            return pause;
        }
        long now = System.nanoTime();
        if (now - autoCommitAt >= 0) {
            autoCommitAt = now + settings.autoCommitInterval().toNanos();
            autoCommit(assignment.positions());
        }
        return Math.min(pause, autoCommitAt - now);
    }

    private void take(RebalanceStep step) throws InterruptedException {
        switch (step.kind()) {
            case ASSIGNED -> {
                add(step.partitions());
                tell(step);
            }
            case REVOKED -> {
                try {
                    tell(step);
                    commitBeforeRelease(step.partitions());
                } finally {
                    remove(step.partitions());
                    member.release(step.partitions());
                }
            }
            case LOST -> {
                remove(step.partitions());
                tell(step);
            }
        }
    }

    private void tell(RebalanceStep step) {
        inListener = true;
        try {
            Objects.requireNonNull(listener).accept(step);
        } finally {
            inListener = false;
        }
    }

    private void add(Collection<PartitionName> partitions) {
        Set<PartitionName> added = new LinkedHashSet<>(partitions);
        added.removeAll(assignment.partitions());
        assignment.assign(List.copyOf(Sets.union(assignment.partitions(), added)));
        starts.add(added);
    }

    private void remove(Set<PartitionName> partitions) {
        starts.remove(partitions);
        assignment.assign(List.copyOf(Sets.difference(assignment.partitions(), partitions)));
    }

    /** Auto-commits and waits for pending commits, because the partitions' next owner must see all of them. */
    private void commitBeforeRelease(Set<PartitionName> partitions) throws InterruptedException {
        if (partitions.isEmpty()) {
            return;
        }
        if (settings.autoCommit()) {
            autoCommit(Maps.filterKeys(assignment.positions(), partitions::contains));
        }
        assignment.cluster().await(commits.drained());
    }

    /** A failed auto-commit is only logged: at worst records are read again, and a later commit makes up for it. */
    private void autoCommit(Map<PartitionName, Long> offsets) {
        commit(offsets).whenComplete((done, error) -> {
            if (error != null) {
                LOG.warn(
                        "An automatic commit to group '{}' failed. {}",
                        settings.id(),
                        ClientErrors.from(error).getMessage());
            }
        });
    }

    public CompletableFuture<Void> commit(Map<PartitionName, Long> offsets) {
        assignment.checkOpen();
        if (offsets.isEmpty()) {
            return commits.drained();
        }
        CommitIdentity identity = identity();
        try {
            // The commit is checked before it is queued, so that a bad one cannot fail others that it is merged with.
            GroupOffsets.check(offsets);
            identity.membershipFor(offsets.keySet());
        } catch (ApiException failure) {
            return CompletableFuture.failedFuture(failure);
        }
        return commits.add(identity, assignment.withEpochs(offsets));
    }

    public CommitIdentity identity() {
        return listener == null ? new CommitIdentity.Outsider(assignment.topicIds()) : member.identity();
    }

    public Map<PartitionName, Long> committed(Collection<PartitionName> partitions) throws InterruptedException {
        assignment.checkOpen();
        return FetchPosition.offsetsOf(assignment.cluster().await(fetchCommitted(Set.copyOf(partitions))));
    }

    private CompletableFuture<Map<PartitionName, FetchPosition>> fetchCommitted(Set<PartitionName> partitions) {
        return commits.drained().thenCompose(drained -> store.fetchStable(partitions));
    }

    public long position(PartitionName partition) throws InterruptedException {
        starts.await(partition);
        return assignment.position(partition);
    }

    /** Closes the assignment too. An interrupt from before the call does not prevent leaving the group cleanly. */
    public void close() throws InterruptedException {
        if (assignment.isClosed()) {
            return;
        }
        checkNotInListener();
        boolean interrupted = Thread.interrupted();
        try {
            unsubscribe();
            assign(List.of());
            assignment.cluster().await(commits.drained());
        } finally {
            coordinator.close();
            assignment.close();
            if (interrupted) {
                Thread.currentThread().interrupt();
            }
        }
    }

    private void checkNotInListener() {
        assignment.checkOpen();
        if (inListener) {
            throw new IllegalStateException("A rebalance listener may not poll, subscribe, unsubscribe or close.");
        }
    }
}
