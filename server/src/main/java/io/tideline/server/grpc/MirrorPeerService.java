package io.tideline.server.grpc;

import io.grpc.stub.StreamObserver;
import io.tideline.internal.MirrorPeerGrpc;
import io.tideline.internal.MirrorPeerRequest;
import io.tideline.internal.MirrorPeerResponse;
import io.tideline.server.mirror.sync.MirrorPeers;

/** The gRPC service on which a broker answers the controller about mirrors. */
final class MirrorPeerService extends MirrorPeerGrpc.MirrorPeerImplBase {
    private final MirrorPeers peers;

    MirrorPeerService(MirrorPeers peers) {
        this.peers = peers;
    }

    @Override
    public void ask(MirrorPeerRequest request, StreamObserver<MirrorPeerResponse> call) {
        peers.onRequest(request, UnaryResponses.later(call));
    }
}
