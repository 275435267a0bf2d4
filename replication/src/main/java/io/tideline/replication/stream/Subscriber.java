package io.tideline.replication.stream;

import io.netty.buffer.ByteBuf;
import io.tideline.internal.LeaderEvent;
import java.util.concurrent.Executor;

/** A follower of one partition, as its stream sees it. It is called on its own loop. */
public interface Subscriber {
    Executor loop();

    /** @param records a chunk's batches, valid until this returns */
    void onEvent(FollowerStream.Subscription subscription, LeaderEvent event, ByteBuf records);

    /** The reason has been logged, once for all the partitions on the stream. */
    void onStreamLost(FollowerStream.Subscription subscription);
}
