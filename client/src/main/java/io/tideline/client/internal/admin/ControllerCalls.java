package io.tideline.client.internal.admin;

import io.grpc.MethodDescriptor;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.Retry;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import java.util.function.UnaryOperator;

/** Sends requests to the broker that is currently the controller. */
record ControllerCalls(ClusterConnection cluster) {
    /**
     * Makes one attempt, as a step of {@code retry}.
     *
     * @param check throws the {@link ApiException} that a response stands for
     */
    <Q, R> R ask(Retry retry, MethodDescriptor<Q, R> method, Q request, UnaryOperator<R> check)
            throws InterruptedException {
        GetMetadataResponse metadata = retry.await(cluster.metadata(GetMetadataRequest.getDefaultInstance()));
        if (!metadata.hasControllerId()) {
            throw new ApiException(
                    ErrorCode.NOT_CONTROLLER, "The cluster has no controller. Check that ZooKeeper is up.");
        }
        return retry.awaitChange(cluster.call(
                        metadata.getControllerId(),
                        method,
                        request,
                        cluster.settings().requestTimeout())
                .thenApply(check));
    }
}
