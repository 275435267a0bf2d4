package io.tideline.server.grpc;

import io.grpc.stub.StreamObserver;
import io.tideline.internal.ConfirmRequest;
import io.tideline.internal.ConfirmResponse;
import io.tideline.internal.FindOutcomesRequest;
import io.tideline.internal.FindOutcomesResponse;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.internal.TransactionPeerGrpc;
import io.tideline.internal.WriteMarkersRequest;
import io.tideline.internal.WriteMarkersResponse;
import io.tideline.server.transaction.TransactionPeers;

/** The gRPC service on which brokers verify transactions, write markers and look up outcomes for each other. */
final class TransactionPeerService extends TransactionPeerGrpc.TransactionPeerImplBase {
    private final TransactionPeers peers;

    TransactionPeerService(TransactionPeers peers) {
        this.peers = peers;
    }

    @Override
    public void confirm(ConfirmRequest request, StreamObserver<ConfirmResponse> call) {
        peers.onConfirm(request, UnaryResponses.later(call));
    }

    @Override
    public void writeMarkers(WriteMarkersRequest request, StreamObserver<WriteMarkersResponse> call) {
        peers.onMarkers(request, UnaryResponses.later(call));
    }

    @Override
    public void findOwed(FindOwedRequest request, StreamObserver<FindOwedResponse> call) {
        peers.onFindOwed(request, UnaryResponses.later(call));
    }

    @Override
    public void findOutcomes(FindOutcomesRequest request, StreamObserver<FindOutcomesResponse> call) {
        peers.onFindOutcomes(request, UnaryResponses.later(call));
    }
}
