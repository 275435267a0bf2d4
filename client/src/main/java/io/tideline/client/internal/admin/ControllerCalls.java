package io.tideline.client.internal.admin;

import io.grpc.MethodDescriptor;
import io.tideline.client.internal.cluster.Cluster;
import io.tideline.client.internal.cluster.Retry;
import io.tideline.model.Failure;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import java.util.function.UnaryOperator;

/** Sends requests to the broker that is currently the controller. */
record ControllerCalls(Cluster cluster) {
    /**
     * Makes one attempt, as a step of {@code retry}.
     *
     * @param check throws the {@link Failure} that a response stands for
     */
    <Q, R> R ask(Retry retry, MethodDescriptor<Q, R> method, Q request, UnaryOperator<R> check)
            throws InterruptedException {
        GetMetadataResponse metadata = retry.await(cluster.metadata(GetMetadataRequest.getDefaultInstance()));
        if (!metadata.hasControllerId()) {
            throw new Failure(ErrorCode.NOT_CONTROLLER, "The cluster has no controller. Check that ZooKeeper is up.");
        }
        return retry.awaitChange(cluster.call(
                        metadata.getControllerId(),
                        method,
                        request,
                        cluster.settings().requestTimeout())
                .thenApply(check));
    }
}
