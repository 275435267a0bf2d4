package io.tideline.server.grpc;

import io.grpc.ManagedChannel;
import io.grpc.MethodDescriptor;
import io.grpc.protobuf.ProtoUtils;
import io.grpc.stub.StreamObserver;
import io.netty.channel.EventLoop;
import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.internal.Beat;
import io.tideline.internal.ConfirmRequest;
import io.tideline.internal.ConfirmResponse;
import io.tideline.internal.ControllerGrpc;
import io.tideline.internal.FindOutcomesRequest;
import io.tideline.internal.FindOutcomesResponse;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.internal.FollowerMessage;
import io.tideline.internal.ForwardRequest;
import io.tideline.internal.ForwardResponse;
import io.tideline.internal.LeaderMessage;
import io.tideline.internal.MirrorPeerGrpc;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.internal.MirrorPeerResponse;
import io.tideline.internal.ProposeRequest;
import io.tideline.internal.ProposeResponse;
import io.tideline.internal.PulseGrpc;
import io.tideline.internal.ReplicationGrpc;
import io.tideline.internal.Report;
import io.tideline.internal.ReportRequest;
import io.tideline.internal.ReporterGrpc;
import io.tideline.internal.TransactionPeerGrpc;
import io.tideline.internal.WriteMarkersRequest;
import io.tideline.internal.WriteMarkersResponse;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.Address;
import io.tideline.replication.state.FeatureLevel;
import io.tideline.replication.state.Peer;
import io.tideline.server.monitor.ClusterMonitor;
import io.tideline.server.netty.EventLoops;
import io.tideline.server.netty.NettyLoop;
import io.tideline.server.platform.Platform;
import io.tideline.server.status.BrokerStatusReporter;
import io.tideline.wire.Dialer;
import io.tideline.wire.Framed;
import io.tideline.wire.FramedMarshaller;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * This broker's connections to others. A channel that has failed is never used again, because gRPC would sit out a
 * growing backoff on it while the peer is long back.
 */
public final class PeerChannels implements Platform.Network, ClusterMonitor.Network {
    private static final Logger LOG = LoggerFactory.getLogger(PeerChannels.class);
    private static final long PROPOSE_DEADLINE_MS = 3_000;

    static final MethodDescriptor<FollowerMessage, Framed<LeaderMessage>> FETCH =
            ReplicationGrpc.getFetchMethod().toBuilder(
                            ProtoUtils.marshaller(FollowerMessage.getDefaultInstance()),
                            new FramedMarshaller<>(LeaderMessage.parser()))
                    .build();

    private final Dialer dialer;
    private final EventLoops loops;
    private final PeerCalls<ConfirmRequest, ConfirmResponse> confirmations;
    private final PeerCalls<WriteMarkersRequest, WriteMarkersResponse> markers;
    private final PeerCalls<FindOwedRequest, FindOwedResponse> owed;
    private final PeerCalls<FindOutcomesRequest, FindOutcomesResponse> outcomes;
    private final PeerCalls<ReportRequest, Report> reports;
    private final PeerCalls<MirrorPeerRequest, MirrorPeerResponse> mirrors;
    private final PeerCalls<ForwardRequest, ForwardResponse> forwards;

    // Guarded by this.
    private @Nullable ManagedChannel toController;
    private long controllerBrokerEpoch;

    public PeerChannels(Dialer dialer, EventLoops loops) {
        this.dialer = dialer;
        this.loops = loops;
        this.confirmations = new PeerCalls<>(TransactionPeerGrpc.getConfirmMethod(), DEADLINE_MS, dialer, loops);
        this.markers = new PeerCalls<>(TransactionPeerGrpc.getWriteMarkersMethod(), DEADLINE_MS, dialer, loops);
        this.owed = new PeerCalls<>(TransactionPeerGrpc.getFindOwedMethod(), DEADLINE_MS, dialer, loops);
        this.outcomes = new PeerCalls<>(TransactionPeerGrpc.getFindOutcomesMethod(), SEARCH_DEADLINE_MS, dialer, loops);
        this.forwards = new PeerCalls<>(ControllerGrpc.getForwardMethod(), DEADLINE_MS, dialer, loops);
        this.mirrors = new PeerCalls<>(MirrorPeerGrpc.getAskMethod(), DEADLINE_MS, dialer, loops);
        this.reports =
                new PeerCalls<>(ReporterGrpc.getGetReportMethod(), BrokerStatusReporter.DEADLINE_MS, dialer, loops);
    }

    @Override
    public BidiStream<FollowerMessage> connect(
            Peer leader, Loop loop, BidiStream.Listener<Framed<LeaderMessage>> listener) {
        return open(leader.address(), FETCH, loop, listener);
    }

    @Override
    public BidiStream<Beat> openHeartbeats(BrokerRegistration peer, Loop loop, BidiStream.Listener<Beat> listener) {
        BidiStream<Beat> link = open(peer.grpcAddress(), PulseGrpc.getListenMethod(), loop, listener);
        // No message ever comes, but gRPC reports the end of a stream only to a caller that is reading.
        link.requestMessage();
        return link;
    }

    @Override
    public void send(BrokerRegistration controller, ProposeRequest request) {
        ManagedChannel channel = channelTo(controller);
        ControllerGrpc.newStub(channel)
                .withDeadlineAfter(PROPOSE_DEADLINE_MS, TimeUnit.MILLISECONDS)
                .propose(request, new StreamObserver<>() {
                    @Override
                    public void onNext(ProposeResponse response) {}

                    @Override
                    public void onCompleted() {}

                    @Override
                    public void onError(Throwable cause) {
                        LOG.debug("Proposals did not reach controller {} and will be repeated", controller.id(), cause);
                        channel.shutdownNow();
                    }
                });
    }

    @Override
    public void forward(
            BrokerRegistration controller,
            FeatureLevel level,
            ForwardRequest request,
            long deadlineMs,
            Reply<ForwardResponse> reply) {
        if (level.isAtLeast(FeatureLevel.V2)) {
            forwards.call(controller, request, deadlineMs, reply);
        } else {
            new LevelOneForwarding(channelTo(controller), request, deadlineMs, reply).sendNext();
        }
    }

    @Override
    public void confirm(BrokerRegistration to, ConfirmRequest request, Reply<ConfirmResponse> reply) {
        confirmations.call(to, request, reply);
    }

    @Override
    public void writeMarkers(BrokerRegistration to, WriteMarkersRequest request, Reply<WriteMarkersResponse> reply) {
        markers.call(to, request, reply);
    }

    @Override
    public void findOwed(BrokerRegistration to, FindOwedRequest request, Reply<FindOwedResponse> reply) {
        owed.call(to, request, reply);
    }

    @Override
    public void findOutcomes(BrokerRegistration to, FindOutcomesRequest request, Reply<FindOutcomesResponse> reply) {
        outcomes.call(to, request, reply);
    }

    @Override
    public void askAboutMirror(BrokerRegistration to, MirrorPeerRequest request, Reply<MirrorPeerResponse> reply) {
        mirrors.call(to, request, reply);
    }

    @Override
    public void askForReport(BrokerRegistration broker, Reply<Report> reply) {
        reports.call(broker, ReportRequest.getDefaultInstance(), reply);
    }

    public void close() {
        closeToController();
        confirmations.close();
        markers.close();
        owed.close();
        outcomes.close();
        reports.close();
        forwards.close();
        mirrors.close();
    }

    private synchronized void closeToController() {
        if (toController != null) {
            toController.shutdownNow();
        }
    }

    private <O, I> BidiStream<O> open(
            Address to, MethodDescriptor<O, I> method, Loop loop, BidiStream.Listener<I> listener) {
        EventLoop socketLoop = (EventLoop) ((NettyLoop) loop).executor();
        PeerClientStream<O, I> link = PeerClientStream.over(dialer.dial(to, socketLoop), method, loop);
        link.start(listener);
        return link;
    }

    private synchronized ManagedChannel channelTo(BrokerRegistration controller) {
        if (toController == null || toController.isShutdown() || controllerBrokerEpoch != controller.epoch()) {
            closeToController();
            toController = dialer.dial(controller.grpcAddress(), loops.group());
            controllerBrokerEpoch = controller.epoch();
        }
        return toController;
    }
}
