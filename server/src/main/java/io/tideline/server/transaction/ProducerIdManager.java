package io.tideline.server.transaction;

import io.tideline.model.ApiException;
import io.tideline.server.routing.PartitionRouter;
import io.tideline.v1.ErrorCode;

/**
 * The source of producer ids, which needs no coordination. An id is this broker's epoch, which no other registration
 * ever has, followed by a counter.
 */
public final class ProducerIdManager {
    private static final int COUNTER_BITS = 32;

    private long brokerEpoch;
    private long issued;

    public synchronized void onBrokerEpoch(long epoch) {
        if (epoch != brokerEpoch) {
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
        return brokerEpoch << COUNTER_BITS | issued++;
    }
}
