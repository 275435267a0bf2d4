package io.tideline.server.broker;

import io.micrometer.core.instrument.MeterRegistry;
import io.tideline.coordinator.cluster.AlterPartitionSender;
import io.tideline.coordinator.cluster.LocalAssignmentResolver;
import io.tideline.coordinator.cluster.MetadataEventLoop;
import io.tideline.coordinator.cluster.ProposalCodec;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.cluster.image.BrokerState;
import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.liveness.FailureDetector;
import io.tideline.coordinator.cluster.liveness.ZooKeeperClockReader;
import io.tideline.coordinator.cluster.recovery.MetadataCopy;
import io.tideline.coordinator.cluster.recovery.MetadataRecovery;
import io.tideline.coordinator.cluster.recovery.StaleLogs;
import io.tideline.coordinator.group.GroupMemory;
import io.tideline.internal.Beat;
import io.tideline.internal.ProposeRequest;
import io.tideline.log.config.LogSettings;
import io.tideline.log.directory.BrokerRuns;
import io.tideline.log.manager.DirectoryUsage;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.TopicId;
import io.tideline.replication.ReplicaThreads;
import io.tideline.replication.disk.BackgroundFlusher;
import io.tideline.replication.follower.ReassemblyBudget;
import io.tideline.replication.manager.ReplicaManager;
import io.tideline.replication.state.ControllerChannel;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.StateProposal;
import io.tideline.replication.stream.ReplicationSource;
import io.tideline.server.access.CallerRights;
import io.tideline.server.access.RequestContext;
import io.tideline.server.fetch.FetchService;
import io.tideline.server.group.GroupOperations;
import io.tideline.server.memory.MemoryPlan.Budget;
import io.tideline.server.memory.WaitingBatches;
import io.tideline.server.mirror.BrokerMirrors;
import io.tideline.server.mirror.copy.MirrorFetchers;
import io.tideline.server.platform.BrokerConfig;
import io.tideline.server.platform.Platform;
import io.tideline.server.produce.LeaderAckNotices;
import io.tideline.server.produce.ProducePipeline;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.server.routing.TrafficMeters;
import io.tideline.server.status.BrokerStatusReporter;
import io.tideline.server.status.ClusterInspector;
import io.tideline.server.status.IncidentLog;
import io.tideline.server.status.MirrorHealth;
import io.tideline.server.storage.DiskProbes;
import io.tideline.server.storage.DiskWatchdog;
import io.tideline.server.storage.LogScheduler;
import io.tideline.server.storage.ProducerStateMeters;
import io.tideline.server.storage.StallHandoff;
import io.tideline.server.topic.AdminChangeExecutor;
import io.tideline.server.topic.AdminForwarder;
import io.tideline.server.topic.ControllerRelay;
import io.tideline.server.topic.TopicOperations;
import io.tideline.server.transaction.ProducerIdManager;
import io.tideline.server.transaction.TransactionOperations;
import io.tideline.server.transaction.TransactionPeers;
import io.tideline.settings.SettingException;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * One run of one broker. Any thread may call it. To stop it in good order: {@link #handOver}, {@link #stopServing},
 * {@link #leave}, {@link #close}. Nothing here checks rights: clients get a {@link ClientSession}.
 */
public final class Broker {
    private final BrokerConfig config;
    private final String incarnation;
    private final Platform platform;
    private final DiskWatchdog watchdog;
    private final StallHandoff stallHandoff;
    private final ReplicaThreads threads;
    private final MetadataCopy metadataCopy;
    private final MetadataEventLoop metadataLoop;
    private final FailureDetector failureDetector;
    private final AlterPartitionSender proposals;
    private final BackgroundFlusher backgroundFlusher;
    private final ReplicaManager replicas;
    private final PartitionRouter partitions;
    private final TopicOperations topics;
    private final AdminChangeExecutor forwardedChanges;
    private final AdminForwarder forwarder;
    private final FailoverGate failoverGate;
    private final GroupOperations groups;
    private final TransactionPeers transactions;
    private final IncidentLog incidents;
    private final ClusterInspector inspector;
    private final ProducerIdManager producerIds;
    private final LogScheduler logScheduler;
    private final TrafficMeters traffic;
    private final LeaderAckNotices leaderAcks = new LeaderAckNotices();
    private final BrokerStatusReporter reporter;
    private final BrokerMirrors mirrors;
    private final CompletableFuture<String> fatalError = new CompletableFuture<>();
    /** The broker epoch to record at a clean shutdown: this run's, or until it has one, that of the last clean stop. */
    private volatile OptionalLong cleanEpoch;

    private volatile boolean stopping;

    public Broker(BrokerConfig config, Platform platform, MeterRegistry meters) {
        this.config = config;
        this.platform = platform;
        this.watchdog = new DiskWatchdog(
                platform.coordination(),
                config.stallLimit().toMillis(),
                config.probeLimit().toMillis(),
                new DiskProbes(platform.logs().directories().probes(), platform.flushers()));
        ReplicaThreads given = platform.threads();
        this.threads = new ReplicaThreads(
                given.loops(),
                given.logManagerLoop(),
                watchdog.watching(given.fileOpens()),
                watchdog.watching(given.fsyncs()),
                watchdog.watching(given.coldReads()),
                given.timeLookups(),
                watchdog.watching(given.maintenance()),
                given.buffers());
        this.cleanEpoch = platform.logs().cleanBrokerEpoch();
        this.incarnation = randomId();
        BrokerRegistration self = new BrokerRegistration(
                config.id(),
                0,
                incarnation,
                FeatureLevel.LATEST.number(),
                platform.logs().directories().directoryId(),
                cleanEpoch,
                config.advertised(),
                config.rack(),
                false,
                Set.of());
        Wiring wiring = new Wiring(new LocalAssignmentResolver(config.id(), config.settings()));
        this.metadataCopy = new MetadataCopy(platform.logs(), platform.coordination(), threads.maintenance());
        this.metadataLoop = new MetadataEventLoop(
                new MetadataEventLoop.Plan(
                        self, config.controllerPolicy(), config.joinTimeout().toMillis()),
                platform.metadata(),
                metadataCopy,
                platform.coordination(),
                wiring);
        this.stallHandoff = new StallHandoff(config, platform.coordination(), metadataLoop::requestHandoff);
        // The flusher is not under the disk watchdog, for which a long round would pass for a stuck disk.
        this.backgroundFlusher = new BackgroundFlusher(
                config.settings().get(LogSettings.BACKGROUND_FLUSH_INTERVAL),
                threads.loops().get(0),
                platform.flushers(),
                platform.nanoTime(),
                meters);
        this.failureDetector = new FailureDetector(
                self.incarnation(),
                config.silenceLimit().toMillis(),
                new FailureDetector.Wiring(
                        platform.heartbeats(),
                        threads.loops(),
                        platform.network(),
                        platform.clock(),
                        this::onSuspects));
        this.proposals = new AlterPartitionSender(
                config.id(), platform.network(), threads.loops().get(0));
        this.failoverGate = new FailoverGate(threads.loops().get(0));
        this.producerIds = new ProducerIdManager();
        ProducerStateMeters.register(platform.logs().producerMemory(), config.memory(), meters);
        this.transactions = new TransactionPeers(config, platform, this::partitions, producerIds, meters);
        var groupMemory = new GroupMemory(config.memory().bytesFor(Budget.GROUP_MEMBERS));
        config.memory().register(Budget.GROUP_MEMBERS, meters, groupMemory::usedBytes);
        var offsetMemory = new GroupMemory(config.memory().bytesFor(Budget.COMMITTED_OFFSETS));
        config.memory().register(Budget.COMMITTED_OFFSETS, meters, offsetMemory::usedBytes);
        this.groups =
                new GroupOperations(this::partitions, platform.clock(), config.settings(), groupMemory, offsetMemory);
        var reassembly = new ReassemblyBudget(
                config.memory().bytesFor(Budget.LARGE_BATCHES),
                platform.network().pieceLimits().maxBatchesAtOnce());
        config.memory().register(Budget.LARGE_BATCHES, meters, reassembly::usedBytes);
        var mirrorFetchers = new MirrorFetchers(platform, config.memory().bytesFor(Budget.MIRROR_FETCHES));
        config.memory().register(Budget.MIRROR_FETCHES, meters, mirrorFetchers::usedBytes);
        this.replicas = new ReplicaManager(
                new ReplicaManager.Host(
                        config.id(),
                        config.lagLimit().toMillis(),
                        threads,
                        backgroundFlusher,
                        platform.network(),
                        reassembly,
                        wiring,
                        leaderContext -> groups.router()
                                .listenerFor(leaderContext)
                                .or(() -> transactions.ids().router().listenerFor(leaderContext))
                                .or(() -> mirrorFetchers.listenerFor(leaderContext)),
                        transactions.check()),
                platform.logs(),
                meters);
        this.partitions = new PartitionRouter(config.id(), replicas, metadataLoop::lastError);
        this.topics = new TopicOperations(
                metadataLoop.controller()::submit, config, platform.random(), CallerRights.UNCHECKED);

        this.forwardedChanges = new AdminChangeExecutor(topics, partitions::view);
        this.forwarder = new AdminForwarder(config.id(), incarnation, partitions::view, forwardedChanges, platform);
        partitions.onEachView(forwarder::onView);
        this.incidents = new IncidentLog(config.id(), platform.logs());
        this.logScheduler = new LogScheduler(platform, replicas, threads, config, meters, fatalError::complete);
        this.traffic = TrafficMeters.in(meters);

        this.mirrors =
                new BrokerMirrors(config, platform, partitions, metadataLoop.controller(), groups, mirrorFetchers);
        var mirrorHealth = new MirrorHealth(mirrors);
        this.inspector = new ClusterInspector(
                config.id(), partitions, platform, incidents, mirrorHealth, metadataLoop::lastError);
        this.reporter = new BrokerStatusReporter(
                partitions, groups, traffic, incidents, mirrorHealth, platform, metadataLoop::lastError);
    }

    public void start() {
        platform.logs().directories().listen(replicas);
        watchdog.start(threads.loops(), threads.logManagerLoop(), stallHandoff::onStall);
        failureDetector.start();
        metadataLoop.start();
        logScheduler.start();
    }

    public int id() {
        return config.id();
    }

    public boolean isReady() {
        return replicas.isServing() && !stopping && !stallHandoff.isStalled() && metadataLoop.hasAppliedMetadata();
    }

    /**
     * Completes with the reason if the broker cannot join its cluster, has been fenced for good, or has no disk left.
     */
    public CompletableFuture<String> fatalError() {
        return fatalError;
    }

    public PartitionRouter partitions() {
        return partitions;
    }

    public StallHandoff stallHandoff() {
        return stallHandoff;
    }

    FailoverGate failoverGate() {
        return failoverGate;
    }

    public TopicOperations topics() {
        return topics;
    }

    public GroupOperations groups() {
        return groups;
    }

    public TransactionOperations transactionalIds() {
        return transactions.ids();
    }

    public TransactionPeers transactionPeers() {
        return transactions;
    }

    public ControllerRelay controllerFor(CallerRights access, RequestContext context) {
        return new ControllerRelay(forwarder, access, context);
    }

    public AdminChangeExecutor forwardedChanges() {
        return forwardedChanges;
    }

    /** As {@link MetadataRecovery#recover}. */
    public void recover(Set<Integer> without, boolean execute, Reply<MetadataRecovery.Outcome> reply) {
        metadataLoop.recover(without, execute, reply);
    }

    public BrokerMirrors mirrors() {
        return mirrors;
    }

    public IncidentLog incidents() {
        return incidents;
    }

    ClusterInspector inspector() {
        return inspector;
    }

    public BrokerStatusReporter reporter() {
        return reporter;
    }

    public ProducerIdManager producerIds() {
        return producerIds;
    }

    /** Returns the produce path of one connection, which belongs to that connection's loop. */
    public ProducePipeline newProducePipeline(Loop loop, CallerRights access, WaitingBatches memory) {
        return new ProducePipeline(
                partitions,
                access,
                loop,
                platform.clock(),
                platform.inflaters(),
                platform.largeInflaters(),
                traffic,
                leaderAcks,
                memory);
    }

    public FetchService fetches(CallerRights access) {
        return new FetchService(partitions, access, threads, traffic);
    }

    /** Answers on a thread that may block. */
    void describeLogDirectories(Consumer<List<DirectoryUsage>> answer) {
        threads.coldReads().execute(() -> answer.accept(platform.logs().usage()));
    }

    public ReplicationSource.Directory replicationSources() {
        return replicas;
    }

    /** Serves a stream of heartbeats that another broker has opened. Call it on the link's loop. */
    public BidiStream.Listener<Beat> acceptHeartbeats(BidiStream<Beat> link) {
        return failureDetector.accept(link);
    }

    /** @throws IllegalArgumentException if the request is malformed */
    public void onProposals(ProposeRequest request) {
        if (request.getRelay()) {
            proposals.relay(request);
        } else if (replicas.belongsTo(request.getClusterId())) {
            metadataLoop
                    .controller()
                    .propose(
                            request.getBrokerId(),
                            request.getBrokerEpoch(),
                            request.getProposalsList().stream()
                                    .map(ProposalCodec::decode)
                                    .toList());
        }
    }

    /** Completes once others lead this broker's partitions. Without ZooKeeper that is never, so bound the wait. */
    public CompletableFuture<Void> handOver() {
        stopping = true;
        return metadataLoop.handOver();
    }

    /** Completes once nothing is using the logs. */
    public CompletableFuture<Void> stopServing() {
        stopping = true;
        metadataLoop.close();
        failureDetector.close();
        mirrors.stop();
        logScheduler.stop();
        backgroundFlusher.stop();
        return replicas.stop();
    }

    /** Ends this broker's registration. Blocks. */
    public void leave() {
        platform.metadata().close();
    }

    /** Flushes the logs and marks them as cleanly closed. Blocks. */
    public void close() throws IOException {
        // A recovery takes a clean shutdown to mean that the metadata copy lacks nothing.
        platform.logs().close(metadataCopy.save() ? cleanEpoch : OptionalLong.empty(), platform.workers());
    }

    private void onSuspects(Set<Long> brokerEpochs) {
        metadataLoop.suspect(brokerEpochs);
        if (!brokerEpochs.isEmpty()) {
            backgroundFlusher.onPeerLost();
        }
    }

    private String randomId() {
        return TopicId.random(platform.random()).toString();
    }

    /** The calls that go between the metadata event loop and the replicas, neither of which knows the other. */
    private final class Wiring implements MetadataEventLoop.Host, ControllerChannel {
        private final LocalAssignmentResolver assignments;
        private final ZooKeeperClockReader zooKeeperClock =
                new ZooKeeperClockReader(config.id(), platform.metadata(), platform.clock());

        Wiring(LocalAssignmentResolver assignments) {
            this.assignments = assignments;
        }

        @Override
        public Optional<String> clusterId() {
            return platform.logs().directories().clusterId();
        }

        @Override
        public String newClusterId() {
            return randomId();
        }

        @Override
        public String joinCluster(MetadataImage view, boolean superseded) throws IOException {
            platform.logs().directories().joinCluster(view.clusterId());
            Optional<BrokerState> last = view.member(config.id());
            // A recovery may have gone back to a run that the directories no longer remember.
            String directories = platform.logs()
                    .directories()
                    .beginRun(
                            incarnation,
                            last.filter(member -> !superseded)
                                    .map(member -> new BrokerRuns.LastRun(member.incarnation(), member.directories())));
            if (last.isPresent()) {
                StaleLogs.mark(
                        platform.logs(),
                        assignments.resolve(view, 0).assignments().values(),
                        last.get(),
                        superseded);
            }
            return directories;
        }

        @Override
        public void onView(MetadataImage view, long brokerEpoch) {
            cleanEpoch = OptionalLong.of(brokerEpoch);
            zooKeeperClock.onView(view, brokerEpoch);
            producerIds.onBrokerEpoch(view.clusterId(), brokerEpoch);
            proposals.onView(view, brokerEpoch);
            groups.onView(view);
            transactions.onView(view);
            mirrors.fetchers().onView(view);
            replicas.apply(assignments.resolve(view, brokerEpoch));
            partitions.onView(view);
            failoverGate.onView(view);
            stallHandoff.onView(view);
            logScheduler.onLiveSettings(view.settings().inEffectOn(config.id()));
            // This comes last, so that the replicas still hear who leads in this broker's place.
            assignments.unreadableSettings().ifPresent(reason -> {
                throw new SettingException(reason);
            });
        }

        @Override
        public void onPeers(MetadataImage view) {
            failureDetector.onView(view);
        }

        @Override
        public void onCannotJoin(String reason) {
            fatalError.complete(reason);
        }

        @Override
        public void propose(StateProposal proposal) {
            proposals.propose(proposal);
        }

        @Override
        public void checkVersion(TopicId topic, int partition, int version, Consumer<Boolean> isCurrent) {
            metadataLoop.checkVersion(topic, partition, version, isCurrent);
        }

        @Override
        public void confirmDeleted(TopicId topic) {
            metadataLoop.confirmDeleted(topic);
        }
    }
}
