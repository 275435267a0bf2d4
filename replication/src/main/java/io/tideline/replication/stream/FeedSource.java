package io.tideline.replication.stream;

import io.tideline.internal.Follow;
import io.tideline.internal.Position;
import java.util.Optional;
import java.util.concurrent.Executor;

/** A replica that followers may fetch from, as their streams see it. It is called on its own loop. */
public interface FeedSource {
    Executor loop();

    void onFollow(FeedSession.Subscription subscription, Follow follow);

    void onPosition(FeedSession.Subscription subscription, Position position);

    /** @param silentMs how long the follower had been silent when the subscription ended */
    void onLeft(FeedSession.Subscription subscription, long silentMs);

    /** Any thread may call it. */
    interface Directory {
        boolean belongsTo(String clusterId);

        Optional<FeedSource> sourceFor(Follow follow);
    }
}
