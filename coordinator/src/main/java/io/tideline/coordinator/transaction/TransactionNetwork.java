package io.tideline.coordinator.transaction;

import io.tideline.coordinator.cluster.image.BrokerRegistration;
import io.tideline.internal.ConfirmRequest;
import io.tideline.internal.ConfirmResponse;
import io.tideline.internal.FindOutcomesRequest;
import io.tideline.internal.FindOutcomesResponse;
import io.tideline.internal.FindOwedRequest;
import io.tideline.internal.FindOwedResponse;
import io.tideline.internal.WriteMarkersRequest;
import io.tideline.internal.WriteMarkersResponse;
import io.tideline.loop.Reply;

/**
 * The RPCs between transaction coordinators and partition leaders. Each is answered on any thread, or fails with
 * {@code UNAVAILABLE}.
 */
public interface TransactionNetwork {
    /** A call with no response after this long fails, though its request may still arrive. */
    long DEADLINE_MS = 5_000;

    /** The longer deadline of {@link #findOutcomes}, which reads logs. */
    long SEARCH_DEADLINE_MS = 60_000;

    void confirm(BrokerRegistration to, ConfirmRequest request, Reply<ConfirmResponse> reply);

    void writeMarkers(BrokerRegistration to, WriteMarkersRequest request, Reply<WriteMarkersResponse> reply);

    void findOwed(BrokerRegistration to, FindOwedRequest request, Reply<FindOwedResponse> reply);

    void findOutcomes(BrokerRegistration to, FindOutcomesRequest request, Reply<FindOutcomesResponse> reply);
}
