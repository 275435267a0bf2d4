package io.tideline.client.internal.admin;

import io.grpc.MethodDescriptor;
import io.tideline.client.internal.cluster.ClientErrors;
import io.tideline.client.internal.cluster.ClusterConnection;
import io.tideline.client.internal.cluster.Retry;
import io.tideline.model.ApiException;
import io.tideline.v1.Error;
import io.tideline.v1.ErrorCode;
import io.tideline.v1.GetMetadataRequest;
import io.tideline.v1.GetMetadataResponse;
import java.util.function.Function;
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

    /** Retries a request that is safe to repeat, and throws the error that its response holds. */
    <Q, R> R askWithRetries(MethodDescriptor<Q, R> method, Q request, Function<R, Error> errorOf)
            throws InterruptedException {
        Retry retry = new Retry(cluster);
        return retry.run(() -> ask(retry, method, request, response -> {
            Error error = errorOf.apply(response);
            ClientErrors.check(!error.equals(Error.getDefaultInstance()), error);
            return response;
        }));
    }
}
