package io.tideline.sim;

import io.netty.buffer.Unpooled;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.coordinator.transaction.TransactionNetwork;
import io.tideline.internal.Beat;
import io.tideline.internal.ConfirmRequest;
import io.tideline.internal.ConfirmResponse;
import io.tideline.internal.FindOutcomesRequest;
import io.tideline.internal.FindOutcomesResponse;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.internal.FollowerMessage;
import io.tideline.internal.ForwardRequest;
import io.tideline.internal.ForwardResponse;
import io.tideline.internal.LeaderMessage;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.internal.MirrorPeerResponse;
import io.tideline.internal.ProposeRequest;
import io.tideline.internal.WriteMarkersRequest;
import io.tideline.internal.WriteMarkersResponse;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.Peer;
import io.tideline.replication.stream.LeaderStream;
import io.tideline.replication.stream.PieceLimits;
import io.tideline.server.broker.Broker;
import io.tideline.server.platform.Platform;
import io.tideline.v1.ErrorCode;
import io.tideline.wire.Framed;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.function.UnaryOperator;
import java.util.random.RandomGenerator;

/** The simulated network between brokers. A cut delays what is sent, as TCP does; only a reset or a death loses it. */
final class SimNetwork {
    private record Direction(int from, int to) {}

    private record End(int broker, SimLink<?, ?> link) {}

    /** @param isRefused whether a call to a dead broker fails, or only hangs */
    private record Service<O, I>(
            BiFunction<Broker, BidiStream<I>, BidiStream.Listener<O>> accept,
            UnaryOperator<I> copy,
            boolean isRefused) {}

    private final Scheduler scheduler;
    private final RandomGenerator random;
    private final IntFunction<SimBroker> brokers;
    private final Map<Direction, Scheduler.Lane> wires = new HashMap<>();
    private final Set<Direction> cuts = new LinkedHashSet<>();
    private final List<End> ends = new ArrayList<>();
    private int maxDelayMicros = 500;
    private boolean refusesProbes = true;
    private PieceLimits pieceLimits = PieceLimits.DEFAULT;

    private Consumer<Reply<ConfirmResponse>> confirmations;
    private Consumer<ForwardRequest> forwards;

    SimNetwork(Scheduler scheduler, RandomGenerator random, IntFunction<SimBroker> brokers) {
        this.scheduler = scheduler;
        this.random = random;
        this.brokers = brokers;
    }

    void cut(int from, int to) {
        if (from != to && cuts.add(new Direction(from, to))) {
            wire(from, to).hold();
        }
    }

    void mend(int from, int to) {
        if (cuts.remove(new Direction(from, to))) {
            wire(from, to).release();
        }
    }

    void mendAll() {
        List.copyOf(cuts).forEach(cut -> mend(cut.from, cut.to));
    }

    void delayUpTo(int micros) {
        maxDelayMicros = micros;
    }

    /** Sets how large batches are split for replication, for the brokers that start from now on. */
    void usePieceLimits(PieceLimits limits) {
        pieceLimits = limits;
    }

    /** Breaks every connection of a broker, as its death or a firewall would. */
    void reset(int broker) {
        ends.removeIf(end -> {
            if (end.broker == broker) {
                end.link.breakOtherEnd("connection reset");
                end.link.onBroken("connection reset");
            }
            return end.broker == broker || end.link.isClosed();
        });
    }

    /** From now on a dead broker's port says nothing, as if its machine were gone, so no probe is ever refused. */
    void swallowRefusedProbes() {
        refusesProbes = false;
    }

    Platform.Network of(int broker) {
        return new Platform.Network() {
            @Override
            public BidiStream<FollowerMessage> connect(
                    Peer leader, Loop loop, BidiStream.Listener<Framed<LeaderMessage>> listener) {
                var service = new Service<FollowerMessage, Framed<LeaderMessage>>(
                        (target, link) -> LeaderStream.accept(link, target.replicationSources()),
                        SimNetwork::copy,
                        true);
                return open(new Direction(broker, leader.id()), loop, listener, service);
            }

            @Override
            public PieceLimits pieceLimits() {
                return pieceLimits;
            }

            @Override
            public BidiStream<Beat> openHeartbeats(
                    BrokerRegistration peer, Loop loop, BidiStream.Listener<Beat> listener) {
                var service = new Service<Beat, Beat>(Broker::acceptHeartbeats, beat -> beat, refusesProbes);
                return open(new Direction(broker, peer.id()), loop, listener, service);
            }

            @Override
            public void confirm(BrokerRegistration to, ConfirmRequest request, Reply<ConfirmResponse> reply) {
                if (confirmations != null) {
                    confirmations.accept(reply);
                    return;
                }
                call(
                        new Direction(broker, to.id()),
                        (target, answer) -> target.transactionPeers().onConfirm(request, answer),
                        reply);
            }

            @Override
            public void writeMarkers(
                    BrokerRegistration to, WriteMarkersRequest request, Reply<WriteMarkersResponse> reply) {
                call(
                        new Direction(broker, to.id()),
                        (target, answer) -> target.transactionPeers().onMarkers(request, answer),
                        reply);
            }

            @Override
            public void findOwed(BrokerRegistration to, FindOwedRequest request, Reply<FindOwedResponse> reply) {
                call(
                        new Direction(broker, to.id()),
                        (target, answer) -> target.transactionPeers().onFindOwed(request, answer),
                        reply);
            }

            @Override
            public void askAboutMirror(
                    BrokerRegistration to, MirrorPeerRequest request, Reply<MirrorPeerResponse> reply) {
                call(
                        new Direction(broker, to.id()),
                        (target, answer) -> target.mirrors().peers().onRequest(request, answer),
                        reply);
            }

            @Override
            public void findOutcomes(
                    BrokerRegistration to, FindOutcomesRequest request, Reply<FindOutcomesResponse> reply) {
                call(
                        new Direction(broker, to.id()),
                        (target, answer) -> target.transactionPeers().onFindOutcomes(request, answer),
                        reply);
            }

            @Override
            public void forward(
                    BrokerRegistration to,
                    FeatureLevel level,
                    ForwardRequest request,
                    long deadlineMs,
                    Reply<ForwardResponse> reply) {
                if (forwards != null) {
                    forwards.accept(request);
                    forwards = null;
                    reply.fail(new ApiException(ErrorCode.UNAVAILABLE, "The connection broke."));
                    return;
                }
                call(
                        new Direction(broker, to.id()),
                        deadlineMs,
                        (target, answer) -> target.forwardedChanges().serve(request, SimBroker.CLIENT, answer),
                        reply);
            }

            @Override
            public void send(BrokerRegistration to, ProposeRequest request) {
                carry(broker, to.id(), () -> {
                    SimProcess process = brokers.apply(to.id()).process();
                    if (process != null) {
                        process.anyLoop().execute(() -> process.broker().onProposals(request));
                    }
                });
            }
        };
    }

    /** Sends verifications for a transaction coordinator on another broker to this callback instead. */
    void divertConfirmations(Consumer<Reply<ConfirmResponse>> coordinator) {
        confirmations = coordinator;
    }

    /** Fails the next call that forwards admin changes, and gives its request to this callback instead. */
    void divertNextForward(Consumer<ForwardRequest> delayed) {
        forwards = delayed;
    }

    private <R> void call(Direction direction, BiConsumer<Broker, Consumer<R>> serve, Reply<R> reply) {
        call(direction, TransactionNetwork.DEADLINE_MS, serve, reply);
    }

    /** A call that outlasts its deadline fails, and arrives all the same once its wire is mended. */
    private <R> void call(Direction direction, long deadlineMs, BiConsumer<Broker, Consumer<R>> serve, Reply<R> reply) {
        int from = direction.from;
        int to = direction.to;
        Loop caller = brokers.apply(from).process().anyLoop();
        CompletableFuture<Runnable> firstOutcome = new CompletableFuture<>();
        firstOutcome.thenAccept(caller::execute);
        Runnable fail = () -> firstOutcome.complete(
                () -> reply.fail(new ApiException(ErrorCode.UNAVAILABLE, "Broker " + to + " did not answer.")));
        caller.schedule(deadlineMs, fail);
        carry(from, to, () -> {
            SimProcess process = brokers.apply(to).process();
            if (process == null) {
                carry(to, from, fail);
                return;
            }
            process.anyLoop()
                    .execute(() -> serve.accept(
                            process.broker(),
                            response -> carry(to, from, () -> firstOutcome.complete(() -> reply.ok(response)))));
        });
    }

    private <O, I> BidiStream<O> open(
            Direction direction, Loop loop, BidiStream.Listener<I> listener, Service<O, I> service) {
        int from = direction.from;
        int to = direction.to;
        SimLink<O, I> calling = new SimLink<>(loop, action -> carry(from, to, action), message -> message);
        calling.listen(listener);
        ends.add(new End(from, calling));
        carry(from, to, () -> {
            SimProcess process = brokers.apply(to).process();
            if (process == null) {
                if (service.isRefused) {
                    carry(to, from, () -> calling.onBroken("connection refused"));
                }
                return;
            }
            SimLink<I, O> serving = new SimLink<>(process.anyLoop(), action -> carry(to, from, action), service.copy);
            serving.joinTo(calling);
            ends.add(new End(to, serving));
            serving.loop().execute(() -> serving.listen(service.accept.apply(process.broker(), serving)));
            carry(to, from, calling::onConnected);
        });
        return calling;
    }

    private void carry(int from, int to, Runnable arrival) {
        wire(from, to).executeAfter(random.nextInt(maxDelayMicros), arrival);
    }

    private Scheduler.Lane wire(int from, int to) {
        return wires.computeIfAbsent(new Direction(from, to), direction -> scheduler.newLane());
    }

    private static Framed<LeaderMessage> copy(Framed<LeaderMessage> message) {
        var bytes = Unpooled.wrappedBuffer(new byte[message.recordBytes()]).clear();
        message.records().forEach(piece -> bytes.writeBytes(piece.duplicate()));
        return new Framed<>(message.header(), List.of(bytes));
    }
}
