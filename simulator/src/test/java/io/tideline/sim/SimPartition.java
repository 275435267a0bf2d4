package io.tideline.sim;

import io.netty.buffer.Unpooled;
import io.tideline.coordinator.cluster.image.ZnodePaths;
import io.tideline.coordinator.cluster.image.ZnodeValues;
import io.tideline.coordinator.cluster.store.StoreWrite;
import io.tideline.log.Log;
import io.tideline.log.read.LogSlice;
import io.tideline.log.write.AppendInfo;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.loop.SendCredit;
import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import io.tideline.record.BatchView;
import io.tideline.replication.Acks;
import io.tideline.replication.CopiedBatches;
import io.tideline.replication.IsolationLevel;
import io.tideline.replication.ReadView;
import io.tideline.replication.manager.Replica;
import io.tideline.replication.state.PartitionState;
import io.tideline.server.access.CallerRights;
import io.tideline.server.fetch.FetchOperation;
import io.tideline.server.fetch.FetchService;
import io.tideline.server.produce.ProducePipeline;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalInt;
import java.util.function.Function;

/** One partition, as a test uses and inspects it. Requests go straight to a broker, whatever is cut. */
record SimPartition(SimCluster cluster, PartitionName name) {
    static final long PRODUCE_TIMEOUT_MS = 30_000;

    private static final SendCredit ENDLESS_ROOM = new SendCredit() {
        @Override
        public boolean reserve(int bytes, Runnable onRoom) {
            return true;
        }

        @Override
        public void unreserve(int bytes) {}
    };

    PartitionState state() {
        return cluster.stored().partition(name);
    }

    SimBroker leader() {
        return cluster.broker(state().leader().orElseThrow());
    }

    /** The leader according to a random broker, if both are reachable. It may have been deposed. */
    Optional<SimBroker> supposedLeader() {
        return Optional.of(cluster.pick(cluster.brokers()))
                .filter(SimPartition::listens)
                .map(asked -> asked.view().topics().get(name.topic()))
                .flatMap(topic -> topic.partitions().get(name.partition()).leader().stream()
                        .boxed()
                        .findAny())
                .map(cluster::broker)
                .filter(SimPartition::listens);
    }

    private static boolean listens(SimBroker broker) {
        return broker.isRunning() && !broker.isPaused() && broker.process().hasJoined();
    }

    /** Whether the broker leads, both in ZooKeeper and in its own state. */
    boolean isLedBy(SimBroker broker) {
        return state().isLedBy(broker.id())
                && replicaOn(broker)
                        .filter(replica -> replica.state().equals(state()))
                        .isPresent();
    }

    boolean hasLeaderOtherThan(SimBroker broker) {
        return state().leader().isPresent() && !leader().equals(broker) && isLedBy(leader());
    }

    /** Every replica is in the ISR, has the leader's whole log and knows it to be committed. */
    boolean isFullyInSync() {
        PartitionState state = state();
        if (state.isr().size() < state.replicas().size() || state.leader().isEmpty() || !isLedBy(leader())) {
            return false;
        }
        long end = logOn(leader()).orElseThrow().endOffset();
        return state.replicas().stream()
                .map(id -> logOn(cluster.broker(id)))
                .allMatch(log -> log.isPresent()
                        && log.get().endOffset() == end
                        && log.get().highWatermark() == end);
    }

    /** Starts the brokers, one after the other, and runs until the partition {@link #isFullyInSync}. */
    void rejoin(SimBroker... brokers) {
        List.of(brokers).forEach(SimBroker::startAndJoin);
        cluster.runUntil(this::isFullyInSync);
    }

    /** Elects a member of the ISR, as the controller would, and leaves the ISR as it is. */
    void moveLeaderTo(SimBroker broker) {
        storeLeader(broker);
        cluster.runUntil(() -> isLedBy(broker));
        cluster.runFor(50);
    }

    void storeLeader(SimBroker broker) {
        PartitionState was = state();
        var next = new PartitionState(
                was.version(),
                was.replicas(),
                OptionalInt.of(broker.id()),
                was.leaderEpoch() + 1,
                was.isr(),
                was.eligible(),
                was.lastKnownEligible(),
                Map.of(),
                was.awaitedDirectories(),
                was.minInSync(),
                was.uncleanEpoch(),
                was.unclearedLoss(),
                was.reassignment(),
                was.released(),
                was.copy());
        store(next);
    }

    /** Writes the state straight to ZooKeeper, without the controller. */
    void store(PartitionState next) {
        String path = ZnodePaths.partition(cluster.stored().topic(name.topic()).id(), name.partition());
        cluster.zooKeeper().write(new StoreWrite.Update(path, ZnodeValues.of(next), state().version()));
    }

    /** Writes each value to the leader as a batch of its own, and waits for its acknowledgement. */
    void produce(Acks acks, String... values) {
        for (String value : values) {
            cluster.resultOf(send(leader(), acks, TestBatches.of(value)));
        }
    }

    Outcome<AppendInfo> send(SimBroker to, Acks acks, String value) {
        return send(to, acks, TestBatches.of(value));
    }

    Outcome<AppendInfo> send(SimBroker to, Acks acks, ByteBuffer batch) {
        return Outcome.of(reply -> send(to, acks, batch, reply));
    }

    void send(SimBroker to, Acks acks, ByteBuffer batch, Reply<AppendInfo> reply) {
        to.produce(new ProducePipeline.Write(name, Unpooled.wrappedBuffer(batch), acks, PRODUCE_TIMEOUT_MS), reply);
    }

    Outcome<List<String>> fetch(SimBroker from, long offset, long maxWaitMs) {
        return Outcome.of(reply -> fetch(from, offset, maxWaitMs, reply));
    }

    void fetch(SimBroker from, long offset, long maxWaitMs, Reply<List<String>> reply) {
        fetchBatches(from, offset, OptionalInt.empty(), maxWaitMs, reply.from(TestBatches::values));
    }

    /** The batches are valid only during the reply. */
    void fetchBatches(SimBroker from, long offset, OptionalInt lastEpoch, long maxWaitMs, Reply<ByteBuffer> reply) {
        startFetch(
                from,
                offset,
                lastEpoch,
                IsolationLevel.READ_UNCOMMITTED,
                1 << 20,
                maxWaitMs,
                result -> result.batches().bytes().nioBuffer(),
                reply);
    }

    /** Fetches once from the leader, and drops the records that it lists as aborted. */
    Outcome<List<String>> fetchCommitted(long offset, long maxWaitMs) {
        return Outcome.of(
                reply -> fetchCommitted(leader(), offset, 1 << 20, maxWaitMs, reply.from(CommittedRead::values)));
    }

    void fetchCommitted(SimBroker from, long offset, int maxBytes, long maxWaitMs, Reply<CommittedRead> reply) {
        startFetch(
                from,
                offset,
                OptionalInt.empty(),
                IsolationLevel.READ_COMMITTED,
                maxBytes,
                maxWaitMs,
                result -> CommittedRead.of(offset, result),
                reply);
    }

    private <T> void startFetch(
            SimBroker from,
            long offset,
            OptionalInt lastEpoch,
            IsolationLevel isolation,
            int maxBytes,
            long maxWaitMs,
            Function<FetchOperation.Found<CopiedBatches>, T> view,
            Reply<T> reply) {
        Reply<FetchOperation.Found<CopiedBatches>> decode = Reply.of(
                found -> {
                    CopiedBatches batches = found.batches() == null ? CopiedBatches.none(offset) : found.batches();
                    reply.ok(view.apply(new FetchOperation.Found<>(
                            found.startOffset(), found.highWatermark(), found.lastStableOffset(), batches)));
                    batches.bytes().release();
                },
                reply::fail);
        from.core()
                .fetches(CallerRights.UNCHECKED)
                .startCopy(
                        new FetchService.CopyRequest(
                                name, Optional.empty(), offset, lastEpoch, isolation, 1, maxBytes, maxWaitMs),
                        ENDLESS_ROOM,
                        decode);
    }

    /** Fetches as the Kafka listener does: on a connection's loop, and into a file region. */
    Outcome<FetchOperation.Outcome<LogSlice>> fetchFileRegion(
            SimBroker from, long offset, int minBytes, long maxWaitMs) {
        ReadView view = replicaOn(from).orElseThrow().readView();
        var want = new FetchOperation.Want(name.topic(), () -> view, offset, OptionalInt.empty(), 1_000);
        var request = new FetchOperation.Request(
                List.of(want), IsolationLevel.READ_UNCOMMITTED, minBytes, 1_000, maxWaitMs, false);
        Outcome<FetchOperation.Outcome<LogSlice>> outcome = new Outcome<>();
        Loop loop = from.process().firstLoop();
        loop.execute(from.core()
                .fetches(CallerRights.UNCHECKED)
                .newFileRegionFetch(request, loop, outcomes -> outcome.ok(outcomes.get(0)))::start);
        return outcome;
    }

    /** All that a consumer gets from the leader. The partition must start at 0 and have no gaps. */
    List<String> consume() {
        List<String> values = new ArrayList<>();
        while (values.addAll(cluster.resultOf(fetch(leader(), values.size(), 500)))) {
            cluster.runFor(1);
        }
        return values;
    }

    Optional<Replica> replicaOn(SimBroker broker) {
        if (!broker.isRunning() || !broker.process().hasJoined()) {
            return Optional.empty();
        }
        try {
            return Optional.of(broker.core().partitions().replica(name));
        } catch (ApiException none) {
            return Optional.empty();
        }
    }

    Optional<Log> logOn(SimBroker broker) {
        return replicaOn(broker).flatMap(replica -> broker.process().logs().find(name));
    }

    Log leadersLog() {
        return logOn(leader()).orElseThrow();
    }

    /** The whole log of one replica, committed or not. */
    List<String> valuesOn(SimBroker broker) {
        Log log = logOn(broker).orElseThrow();
        return TestBatches.values(read(log, log.startOffset(), log.endOffset()));
    }

    List<BatchView> batchesOn(SimBroker broker) {
        Log log = logOn(broker).orElseThrow();
        return TestBatches.in(read(log, log.startOffset(), log.endOffset()));
    }

    static ByteBuffer read(Log log, long from, long to) {
        List<ByteBuffer> pieces = new ArrayList<>();
        for (long offset = from; offset < to; ) {
            try (LogSlice slice = log.read(offset, to, 1 << 20)) {
                if (slice.sizeInBytes() == 0) {
                    break;
                }
                ByteBuffer piece = ByteBuffer.allocate(slice.sizeInBytes());
                slice.readInto(piece.duplicate());
                pieces.add(piece);
                offset = slice.endOffset();
            } catch (IOException e) {
                throw new UncheckedIOException(e);
            }
        }
        if (pieces.size() == 1) {
            return pieces.get(0);
        }
        ByteBuffer all = ByteBuffer.allocate(
                pieces.stream().mapToInt(ByteBuffer::remaining).sum());
        pieces.forEach(all::put);
        return all.flip();
    }
}
