package io.tideline.client.internal.producer;

import io.tideline.model.ApiException;
import io.tideline.model.PartitionName;
import java.util.OptionalLong;

/** The callback that receives the outcome of one record. */
public interface SendCallback {
    long NO_OFFSET = -1;

    /** @param offset {@link #NO_OFFSET} with {@code acks=0} */
    void stored(PartitionName partition, long offset, OptionalLong logAppendTime);

    void failed(ApiException failure);

    /**
     * Fails the send from another thread, while a callback blocks the event loop. {@link #stored} or {@link #failed}
     * still follows if the loop goes on.
     */
    void abandon(ApiException failure);
}
