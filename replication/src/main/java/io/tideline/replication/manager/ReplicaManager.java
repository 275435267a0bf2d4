package io.tideline.replication.manager;

import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.internal.Follow;
import io.tideline.log.Log;
import io.tideline.log.directory.StorageListener;
import io.tideline.log.format.Corruption;
import io.tideline.log.manager.LogManager;
import io.tideline.loop.CoalescedTask;
import io.tideline.loop.Loop;
import io.tideline.model.PartitionName;
import io.tideline.replication.ReplicaThreads;
import io.tideline.replication.ReplicationMeters;
import io.tideline.replication.disk.BackgroundFlusher;
import io.tideline.replication.follower.FollowerServices;
import io.tideline.replication.follower.ReassemblyBudget;
import io.tideline.replication.leader.LeaderListener;
import io.tideline.replication.leader.LeaderServices;
import io.tideline.replication.leader.ReplicationQuotas;
import io.tideline.replication.state.ControllerChannel;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.state.LocalAssignments;
import io.tideline.replication.state.PartitionState;
import io.tideline.replication.state.ReplicaAssignment;
import io.tideline.replication.state.StateProposal;
import io.tideline.replication.stream.FollowerStreams;
import io.tideline.replication.stream.PeerNetwork;
import io.tideline.replication.stream.ReplicationSource;
import io.tideline.replication.txn.TransactionCheck;
import java.io.IOException;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * All the replicas of one broker. It makes the logs on disk match the latest {@link LocalAssignments}, so it may skip
 * any number of earlier ones. Any thread may call it. Logs are opened and retired on the log manager's loop.
 */
public final class ReplicaManager implements ReplicationSource.Directory, StorageListener {
    private static final Logger LOG = LoggerFactory.getLogger(ReplicaManager.class);
    /** A large new topic is opened in pieces, so that an election need not wait for all of it. */
    private static final int OPENS_PER_PASS = 200;

    private static final long RETRY_MS = 1_000;

    /** What the replicas need from the broker around them. */
    public record Host(
            int brokerId,
            long lagLimitMs,
            ReplicaThreads threads,
            BackgroundFlusher backgroundFlusher,
            PeerNetwork network,
            ReassemblyBudget reassembly,
            ControllerChannel controller,
            LeaderListener.Source listeners,
            TransactionCheck transactionCheck) {}

    private final RetentionLog retentionLog;
    private final LogManager store;
    private final ReplicaThreads threads;
    private final FollowerStreams streams;
    private final ReplicaContext context;
    private final CoalescedTask reconcile;
    private final StrayLogRemover strayLogs;
    private final MissingLogDetector missingLogs;
    private final Map<PartitionName, Replica> replicas = new ConcurrentHashMap<>();
    private volatile @Nullable LocalAssignments local;
    private volatile boolean serving;
    private final CompletableFuture<Void> stopped = new CompletableFuture<>();

    // These belong to the log manager's loop.
    private final Map<PartitionName, ReplicaAssignment> failedToOpen = new HashMap<>();
    private final Set<PartitionName> stopping = new HashSet<>();
    private int nextLoop;
    private boolean retrying;
    private boolean closing;

    public ReplicaManager(Host host, LogManager store, MeterRegistry meters) {
        this.retentionLog = new RetentionLog(host.threads().logManagerLoop());
        this.store = store;
        this.threads = host.threads();
        this.streams = new FollowerStreams(host.brokerId(), this::liveBrokers, host.network(), threads.loops());
        ReplicationMeters counters = ReplicationMeters.in(meters);
        this.context = new ReplicaContext(
                host.brokerId(),
                threads,
                this::liveBrokers,
                host.backgroundFlusher(),
                host.controller(),
                counters,
                new LeaderServices(
                        host.brokerId(),
                        host.lagLimitMs(),
                        host.reassembly().limitBytes(),
                        threads,
                        this::liveBrokers,
                        host.network().pieceLimits(),
                        host.backgroundFlusher(),
                        host.controller(),
                        host.listeners(),
                        host.transactionCheck(),
                        new ReplicationQuotas(threads.loops().get(0))),
                new FollowerServices(
                        threads, this::liveBrokers, streams, host.reassembly(), host.backgroundFlusher(), counters));
        this.reconcile = new CoalescedTask(threads.logManagerLoop(), this::reconcile);
        this.missingLogs = new MissingLogDetector(host.brokerId(), store);
        this.strayLogs = new StrayLogRemover(store, threads, host.controller(), reconcile::request);
        Gauge.builder("tideline.partitions.led", () -> countLed(state -> true))
                .description("Partitions that this broker leads")
                .register(meters);
        Gauge.builder("tideline.partitions.under.replicated", () -> countLed(PartitionState::isUnderReplicated))
                .description("Partitions that this broker leads with a replica out of sync")
                .register(meters);
        Gauge.builder("tideline.partitions.below.min.isr", () -> countLed(state -> !state.hasEnoughInSync()))
                .description("Partitions that this broker leads with too few in sync to take acks=all writes")
                .register(meters);
    }

    /** Applies the cluster's latest assignments. Only one thread at a time may call this. */
    public void apply(LocalAssignments next) {
        LocalAssignments before = local;
        local = next;
        context.leading().quotas().apply(next.throttles());
        if (before != null && !before.liveBrokers().equals(next.liveBrokers())) {
            streams.onLiveBrokersChanged();
            if (!next.liveBrokers()
                    .peers()
                    .keySet()
                    .containsAll(before.liveBrokers().peers().keySet())) {
                context.backgroundFlusher().onPeerLost();
            }
        }
        boolean stoppingChanged = before != null
                && before.liveBrokers().isStopping(context.brokerId())
                        != next.liveBrokers().isStopping(context.brokerId());
        // Clients are waiting for leader changes, so those must not queue behind the log manager's disk work.
        if (before == null || stoppingChanged) {
            replicas.values().forEach(this::sendAssignment);
        } else {
            sendChangedAssignments(before, next);
        }
        reconcile.request();
    }

    public @Nullable Replica find(PartitionName name) {
        return replicas.get(name);
    }

    public void applyRetention() {
        replicas.values().forEach(replica -> replica.loop().execute(() -> replica.applyRetention(retentionLog)));
    }

    public void rollOverdueSegments() {
        replicas.values().forEach(replica -> replica.loop().execute(replica::rollIfOverdue));
    }

    /** The cleaner has moved on in some log, which its other replicas need to know. */
    public void onCleaned() {
        replicas.values().stream()
                .filter(replica -> replica.config().compact())
                .forEach(replica -> replica.loop().execute(replica::onLogChanged));
    }

    @Override
    public void onOffline(PartitionName partition, IOException cause) {
        notifyReplica(partition, replica -> replica.fail(cause));
    }

    @Override
    public void onRoomChanged(PartitionName partition) {
        notifyReplica(partition, Replica::onLogChanged);
    }

    @Override
    public void onDamage(PartitionName partition, Corruption corruption) {
        notifyReplica(partition, Replica::takeRole);
    }

    /** Whether the logs of the first assignments have been opened. */
    public boolean isServing() {
        return serving;
    }

    /** Stops every replica. The future completes once nothing uses their logs. */
    public CompletableFuture<Void> stop() {
        threads.logManagerLoop().execute(() -> {
            closing = true;
            List.copyOf(replicas.values()).forEach(this::retire);
            reconcile();
        });
        return stopped;
    }

    @Override
    public boolean belongsTo(String clusterId) {
        LocalAssignments current = local;
        return current != null && current.liveBrokers().clusterId().equals(clusterId);
    }

    @Override
    public Optional<ReplicationSource> sourceFor(Follow follow) {
        return Optional.ofNullable(replicas.get(new PartitionName(follow.getTopic(), follow.getPartition())))
                .filter(replica -> replica.topicId().toString().equals(follow.getTopicId()))
                .map(ReplicationSource.class::cast);
    }

    /**
     * Compares by identity, since a state that was not read again from ZooKeeper is the same object. The first call of
     * a record's {@code equals} takes milliseconds, which would delay the first failover.
     */
    @SuppressWarnings("ReferenceEquality")
    private void sendChangedAssignments(LocalAssignments before, LocalAssignments next) {
        if (before.assignments() == next.assignments()) {
            return;
        }
        for (Replica replica : replicas.values()) {
            ReplicaAssignment was = before.assignments().get(replica.name());
            ReplicaAssignment is = next.assignments().get(replica.name());
            if (was == null
                    || is == null
                    || was.state() != is.state()
                    || was.config() != is.config()
                    || was.isCopying() != is.isCopying()
                    || (before.throttles().covers(replica.name())
                            && !next.throttles().covers(replica.name()))) {
                sendAssignment(replica);
            }
        }
    }

    private void notifyReplica(PartitionName partition, Consumer<Replica> event) {
        Replica replica = replicas.get(partition);
        if (replica != null) {
            replica.loop().execute(() -> event.accept(replica));
        }
    }

    private LiveBrokers liveBrokers() {
        LocalAssignments current = local;
        return current == null ? new LiveBrokers("", FeatureLevel.V1, 0, Map.of()) : current.liveBrokers();
    }

    private void reconcile() {
        if (closing) {
            if (stopping.isEmpty() && strayLogs.isIdle()) {
                streams.close();
                stopped.complete(null);
            }
            return;
        }
        LocalAssignments current = local;
        if (current == null) {
            return;
        }

        for (Replica replica : List.copyOf(replicas.values())) {
            ReplicaAssignment assignment = current.assignments().get(replica.name());
            if (assignment == null || !assignment.topicId().equals(replica.topicId())) {
                retire(replica);
            }
        }
        Set<PartitionName> inTheWay = strayLogs.clear(current, stopping);
        int limit = replicas.size() + OPENS_PER_PASS;
        for (ReplicaAssignment assignment : current.assignments().values()) {
            PartitionName name = assignment.name();
            if (replicas.size() == limit) {
                reconcile.request();
                return;
            }
            if (!replicas.containsKey(name) && !stopping.contains(name) && !inTheWay.contains(name)) {
                open(assignment);
            }
        }
        serving = true;
    }

    /** The assignment is looked up on the replica's loop, so that no thread can hand it an older one after a newer. */
    private void sendAssignment(Replica replica) {
        replica.loop().execute(() -> {
            ReplicaAssignment latest =
                    Objects.requireNonNull(local).assignments().get(replica.name());
            if (latest != null && latest.topicId().equals(replica.topicId())) {
                replica.assign(latest);
            }
        });
    }

    private void open(ReplicaAssignment assignment) {
        FeatureLevel level = liveBrokers().level();
        if (missingLogs.isAwaited(assignment, level)) {
            missingLogs.report(assignment.state(), level).ifPresent(change -> {
                propose(assignment, change);
                retryLater();
            });
            return;
        }
        Log log;
        try {
            log = store.open(assignment.name(), assignment.topicId(), assignment.config());
        } catch (IOException e) {
            if (!assignment.equals(failedToOpen.put(assignment.name(), assignment))) {
                LOG.error(
                        "{} is offline on this broker: its log cannot be opened: {}", assignment.name(), e.toString());
            }
            StateProposal.fromOffline(assignment.state(), context.brokerId(), level)
                    .ifPresent(change -> propose(assignment, change));
            retryLater();
            return;
        }
        failedToOpen.remove(assignment.name());
        Loop loop = threads.loops().get(nextLoop++ % threads.loops().size());
        Replica replica = new Replica(context, loop, log, assignment);
        // Its first role is queued before any request can find it.
        sendAssignment(replica);
        replicas.put(assignment.name(), replica);
        // An assignment or a report of corruption that came between those two lines found no replica in the map.
        sendAssignment(replica);
    }

    private void propose(ReplicaAssignment assignment, StateProposal.Change change) {
        context.controller()
                .propose(new StateProposal(
                        assignment.name(),
                        assignment.topicId(),
                        assignment.state().version(),
                        change));
    }

    /** A later pass tries the log again, since a full disk may find room, and repeats the proposal, which may be lost. */
    private void retryLater() {
        if (!retrying) {
            retrying = true;
            threads.logManagerLoop().schedule(RETRY_MS, () -> {
                retrying = false;
                reconcile.request();
            });
        }
    }

    private void retire(Replica replica) {
        PartitionName name = replica.name();
        replicas.remove(name);

        stopping.add(name);
        if (replica.state().vouchesFor(context.brokerId())) {
            strayLogs.onRetiredInSync(name, replica.state());
        }
        replica.loop()
                .execute(() -> replica.stop(() -> threads.logManagerLoop().execute(() -> {
                    stopping.remove(name);
                    reconcile.request();
                })));
    }

    private long countLed(Predicate<PartitionState> condition) {
        return replicas.values().stream()
                .map(Replica::state)
                .filter(state -> state.isLedBy(context.brokerId()) && condition.test(state))
                .count();
    }
}
