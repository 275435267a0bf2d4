package io.tideline.server.transaction;

import io.tideline.model.ApiException;
import io.tideline.replication.state.ProducerIdRanges;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.v1.ErrorCode;

/**
 * The source of producer ids, which needs no coordination. An id is this broker's epoch, which no other registration
 * ever has, followed by a counter, counted from the start of the cluster's range.
 */
public final class ProducerIdManager {
    private static final int COUNTER_BITS = 32;

    private long brokerEpoch;
    private long issued;
    private long rangeStart;

    public synchronized void onBrokerEpoch(String clusterId, long epoch) {
        if (epoch != brokerEpoch) {
            rangeStart = ProducerIdRanges.startFor(clusterId);
            brokerEpoch = epoch;
            issued = 0;
        }
    }

    /** @throws ApiException with {@code UNAVAILABLE} */
    public synchronized long next() {
        if (brokerEpoch == 0) {
            throw PartitionRouter.notJoined();
        }
        if (issued == 1L << COUNTER_BITS) {
            throw new ApiException(
                    ErrorCode.UNAVAILABLE, "This broker has used up its producer ids. Restart it for more.");
        }
        return rangeStart + (brokerEpoch << COUNTER_BITS | issued++);
    }
}
