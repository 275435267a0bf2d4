package io.tideline.coordinator.transaction;

import io.tideline.coordinator.cluster.image.MetadataImage;
import io.tideline.coordinator.cluster.image.TopicImage;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.loop.Loop;
import io.tideline.loop.Reply;
import io.tideline.model.ApiException;
import io.tideline.v1.ErrorCode;

/** One question to every coordinator, about the markers that they owe. It fails unless all of them answer. */
final class OwedMarkersQuery {
    private final Loop loop;
    private final Reply<FindOwedResponse> reply;
    private final FindOwedResponse.Builder merged = FindOwedResponse.newBuilder();
    private int pendingResponses;
    private boolean failed;

    /** @param reply gets the coordinators' answers as one, on {@code loop} */
    OwedMarkersQuery(Loop loop, Reply<FindOwedResponse> reply) {
        this.loop = loop;
        this.reply = reply;
    }

    /** Call it once, on the loop. */
    void ask(
            FindOwedRequest.Builder request,
            String transactionLog,
            MetadataImage view,
            int brokerId,
            TransactionNetwork network) {
        TopicImage logTopic = view.topics().get(transactionLog);
        if (logTopic == null) {
            // There is no coordinator, so no marker is owed.
            reply.ok(FindOwedResponse.getDefaultInstance());
            return;
        }
        pendingResponses = logTopic.partitions().size();
        for (int home = 0; home < logTopic.partitions().size(); home++) {
            LeaderRoute route = LeaderRoute.to(logTopic.partitions().get(home), brokerId, view)
                    .orElse(null);
            if (route == null) {
                fail(new ApiException(ErrorCode.UNAVAILABLE, logTopic.partitionName(home) + " has no leader."));
                return;
            }
            network.findOwed(
                    route.nextHop(view),
                    request.setEnvelope(route.envelope(view)).setHome(home).build(),
                    Reply.of(
                            response -> loop.execute(() -> onResponse(response)),
                            failure -> loop.execute(() -> fail(failure))));
        }
    }

    private void onResponse(FindOwedResponse response) {
        if (response.hasError()) {
            fail(new ApiException(response.getError()));
            return;
        }
        merged.mergeFrom(response);
        if (--pendingResponses == 0) {
            reply.ok(merged.build());
        }
    }

    private void fail(ApiException failure) {
        if (!failed) {
            failed = true;
            reply.fail(failure);
        }
    }
}
