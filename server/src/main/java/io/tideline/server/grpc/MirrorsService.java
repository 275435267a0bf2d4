package io.tideline.server.grpc;

import io.grpc.stub.StreamObserver;
import io.tideline.loop.Reply;
import io.tideline.server.broker.MirrorOperations;
import io.tideline.v1.CreateMirrorRequest;
import io.tideline.v1.CreateMirrorResponse;
import io.tideline.v1.DeleteMirrorRequest;
import io.tideline.v1.DeleteMirrorResponse;
import io.tideline.v1.DescribeMirrorRequest;
import io.tideline.v1.DescribeMirrorResponse;
import io.tideline.v1.ListMirrorsRequest;
import io.tideline.v1.ListMirrorsResponse;
import io.tideline.v1.MirrorSummary;
import io.tideline.v1.MirrorsGrpc;
import io.tideline.v1.PlanMirrorRequest;
import io.tideline.v1.PlanMirrorResponse;
import io.tideline.v1.PromoteMirrorRequest;
import io.tideline.v1.PromoteMirrorResponse;
import io.tideline.v1.VerifyMirrorRequest;
import io.tideline.v1.VerifyMirrorResponse;
import java.util.List;

/** The gRPC service {@code tideline.v1.Mirrors}. */
final class MirrorsService extends MirrorsGrpc.MirrorsImplBase {
    @Override
    public void planMirror(PlanMirrorRequest request, StreamObserver<PlanMirrorResponse> call) {
        mirrors()
                .plan(
                        request.getSpec(),
                        UnaryResponses.replyTo(
                                call,
                                plan -> plan,
                                error -> PlanMirrorResponse.newBuilder()
                                        .setError(error)
                                        .build()));
    }

    @Override
    public void createMirror(CreateMirrorRequest request, StreamObserver<CreateMirrorResponse> call) {
        mirrors()
                .create(
                        request,
                        UnaryResponses.replyTo(
                                call,
                                warnings -> CreateMirrorResponse.newBuilder()
                                        .addAllWarnings(warnings)
                                        .build(),
                                error -> CreateMirrorResponse.newBuilder()
                                        .setError(error)
                                        .build()));
    }

    @Override
    public void listMirrors(ListMirrorsRequest request, StreamObserver<ListMirrorsResponse> call) {
        Reply<List<MirrorSummary>> reply = UnaryResponses.replyTo(
                call,
                all -> ListMirrorsResponse.newBuilder().addAllMirrors(all).build(),
                error -> ListMirrorsResponse.newBuilder().setError(error).build());
        reply.survives(() -> reply.ok(mirrors().list()));
    }

    @Override
    public void describeMirror(DescribeMirrorRequest request, StreamObserver<DescribeMirrorResponse> call) {
        mirrors()
                .describe(
                        request.getName(),
                        UnaryResponses.replyTo(
                                call,
                                described -> described,
                                error -> DescribeMirrorResponse.newBuilder()
                                        .setError(error)
                                        .build()));
    }

    @Override
    public void verifyMirror(VerifyMirrorRequest request, StreamObserver<VerifyMirrorResponse> call) {
        mirrors()
                .verify(
                        request,
                        UnaryResponses.replyTo(
                                call,
                                stretch -> stretch,
                                error -> VerifyMirrorResponse.newBuilder()
                                        .setError(error)
                                        .build()));
    }

    @Override
    public void promoteMirror(PromoteMirrorRequest request, StreamObserver<PromoteMirrorResponse> call) {
        mirrors()
                .promote(
                        request,
                        UnaryResponses.replyTo(
                                call,
                                outcome -> outcome,
                                error -> PromoteMirrorResponse.newBuilder()
                                        .setError(error)
                                        .build()));
    }

    @Override
    public void deleteMirror(DeleteMirrorRequest request, StreamObserver<DeleteMirrorResponse> call) {
        mirrors()
                .delete(
                        request.getName(),
                        UnaryResponses.replyTo(
                                call,
                                left -> DeleteMirrorResponse.newBuilder()
                                        .addAllReadOnlyTopics(left)
                                        .build(),
                                error -> DeleteMirrorResponse.newBuilder()
                                        .setError(error)
                                        .build()));
    }

    private static MirrorOperations mirrors() {
        return AuthInterceptor.session().mirrors();
    }
}
