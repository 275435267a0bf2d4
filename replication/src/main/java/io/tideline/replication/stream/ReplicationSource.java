package io.tideline.replication.stream;

import io.tideline.internal.Follow;
import io.tideline.internal.Position;
import java.util.Optional;
import java.util.concurrent.Executor;

/** A replica that followers may fetch from, as their streams see it. It is called on its own loop. */
public interface ReplicationSource {
    Executor loop();

    void onFollow(LeaderStream.Subscription subscription, Follow follow);

    void onPosition(LeaderStream.Subscription subscription, Position position);

    /** @param silentMs how long the follower had been silent when the subscription ended */
    void onLeft(LeaderStream.Subscription subscription, long silentMs);

    /** Any thread may call it. */
    interface Directory {
        boolean belongsTo(String clusterId);

        Optional<ReplicationSource> sourceFor(Follow follow);
    }
}
