package io.tideline.replication.manager;

import io.tideline.internal.Follow;
import io.tideline.internal.Position;
import io.tideline.replication.stream.LeaderStream.Subscription;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.BiConsumer;

/**
 * The subscriptions of followers that have heard of a replica's election before it has. Refusing them would leave the
 * first writes of the epoch waiting for their retry, so their requests are kept, one for each broker, as if the network
 * had delayed them.
 */
final class PendingSubscriptions {
    private record Early(Subscription subscription, Follow follow) {}

    private final Map<Integer, Early> byBroker = new TreeMap<>();

    void keep(Subscription subscription, Follow follow) {
        Early replaced = byBroker.put(subscription.brokerId(), new Early(subscription, follow));
        if (replaced != null) {
            replaced.subscription.refuse("a newer subscription replaced this one");
        }
    }

    void onPosition(Subscription subscription, Position position) {
        Early early = byBroker.get(subscription.brokerId());
        if (early != null && early.subscription.equals(subscription)) {
            byBroker.put(
                    subscription.brokerId(),
                    new Early(
                            subscription,
                            early.follow.toBuilder().setPosition(position).build()));
        }
    }

    void onLeft(Subscription subscription) {
        byBroker.values().removeIf(early -> early.subscription.equals(subscription));
    }

    /** Hands every request back, to be answered or kept again. */
    void replay(BiConsumer<Subscription, Follow> onFollow) {
        List<Early> all = List.copyOf(byBroker.values());
        byBroker.clear();
        all.forEach(early -> onFollow.accept(early.subscription, early.follow));
    }
}
