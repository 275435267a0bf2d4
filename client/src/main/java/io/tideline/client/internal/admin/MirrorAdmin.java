package io.tideline.client.internal.admin;

import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.MetadataLookups;
import io.tideline.client.internal.cluster.Retry;
import io.tideline.model.PartitionName;
import io.tideline.v1.CreateMirrorRequest;
import io.tideline.v1.CreateMirrorResponse;
import io.tideline.v1.DeleteMirrorRequest;
import io.tideline.v1.DeleteMirrorResponse;
import io.tideline.v1.DescribeMirrorRequest;
import io.tideline.v1.DescribeMirrorResponse;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.ListMirrorsRequest;
import io.tideline.v1.ListMirrorsResponse;
import io.tideline.v1.MirrorSpec;
import io.tideline.v1.MirrorSummary;
import io.tideline.v1.MirrorsGrpc;
import io.tideline.v1.PlanMirrorRequest;
import io.tideline.v1.PlanMirrorResponse;
import io.tideline.v1.PromoteMirrorRequest;
import io.tideline.v1.PromoteMirrorResponse;
import io.tideline.v1.VerifyMirrorRequest;
import io.tideline.v1.VerifyMirrorResponse;
import java.util.List;
import java.util.function.LongConsumer;

/** The admin client's mirror operations. All go to the controller, except that a partition's leader verifies it. Thread-safe. */
public final class MirrorAdmin {
    private static final int MAX_DIFFERENCES = 10;

    private final ClusterConnection cluster;
    private final MetadataLookups lookups;
    private final ControllerCalls controller;

    public MirrorAdmin(ClusterConnection cluster) {
        this.cluster = cluster;
        this.lookups = new MetadataLookups(cluster);
        this.controller = new ControllerCalls(cluster);
    }

    public PlanMirrorResponse plan(MirrorSpec spec) throws InterruptedException {
        var request = PlanMirrorRequest.newBuilder().setSpec(spec).build();
        return controller.askWithRetries(MirrorsGrpc.getPlanMirrorMethod(), request, PlanMirrorResponse::getError);
    }

    public CreateMirrorResponse create(CreateMirrorRequest request) throws InterruptedException {
        return controller.askWithRetries(MirrorsGrpc.getCreateMirrorMethod(), request, CreateMirrorResponse::getError);
    }

    public List<MirrorSummary> list() throws InterruptedException {
        var request = ListMirrorsRequest.getDefaultInstance();
        return controller
                .askWithRetries(MirrorsGrpc.getListMirrorsMethod(), request, ListMirrorsResponse::getError)
                .getMirrorsList();
    }

    public DescribeMirrorResponse describe(String name) throws InterruptedException {
        var request = DescribeMirrorRequest.newBuilder().setName(name).build();
        return controller.askWithRetries(
                MirrorsGrpc.getDescribeMirrorMethod(), request, DescribeMirrorResponse::getError);
    }

    public PromoteMirrorResponse promote(PromoteMirrorRequest request) throws InterruptedException {
        return controller.askWithRetries(
                MirrorsGrpc.getPromoteMirrorMethod(), request, PromoteMirrorResponse::getError);
    }

    public DeleteMirrorResponse delete(String name) throws InterruptedException {
        var request = DeleteMirrorRequest.newBuilder().setName(name).build();
        Retry retry = new Retry(cluster);
        return retry.run(() -> controller.ask(retry, MirrorsGrpc.getDeleteMirrorMethod(), request, response -> {
            boolean deletedByEarlierAttempt =
                    retry.mayHaveChanged() && response.getError().getCode() == ErrorCode.INVALID_REQUEST;
            ClientErrors.check(response.hasError() && !deletedByEarlierAttempt, response.getError());
            return response;
        }));
    }

    /** Compares a partition stretch by stretch, and returns the sum of the answers. */
    public VerifyMirrorResponse verify(String name, PartitionName partition, LongConsumer progress)
            throws InterruptedException {
        var request = VerifyMirrorRequest.newBuilder()
                .setName(name)
                .setTopic(partition.topic())
                .setPartition(partition.partition());
        var total = VerifyMirrorResponse.newBuilder();
        do {
            VerifyMirrorResponse stretch = verifyStretch(request.build());
            total.setEqualRecords(total.getEqualRecords() + stretch.getEqualRecords())
                    .setRemovedRecords(total.getRemovedRecords() + stretch.getRemovedRecords())
                    .setUncheckedRecords(total.getUncheckedRecords() + stretch.getUncheckedRecords())
                    .setDifferentRecords(total.getDifferentRecords() + stretch.getDifferentRecords());
            stretch.getDifferencesList().stream()
                    .limit(MAX_DIFFERENCES - total.getDifferencesCount())
                    .forEach(total::addDifferences);
            progress.accept(stretch.getEqualRecords()
                    + stretch.getRemovedRecords()
                    + stretch.getDifferentRecords()
                    + stretch.getUncheckedRecords());
            request.setFromOffset(stretch.getNextOffset())
                    .setEndOffset(stretch.getEndOffset())
                    .setContinuation(stretch.getContinuation());
        } while (request.getFromOffset() < request.getEndOffset());
        return total.build();
    }

    private VerifyMirrorResponse verifyStretch(VerifyMirrorRequest request) throws InterruptedException {
        Retry retry = new Retry(cluster);
        return retry.run(() -> {
            int leader = MetadataLookups.leaderOf(lookups.topicOnce(request.getTopic(), retry), request.getPartition());
            VerifyMirrorResponse response = retry.await(cluster.call(
                    leader,
                    MirrorsGrpc.getVerifyMirrorMethod(),
                    request,
                    cluster.settings().requestTimeout()));
            ClientErrors.check(response.hasError(), response.getError());
            return response;
        });
    }
}
