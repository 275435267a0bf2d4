package io.tideline.replication.stream;

import io.tideline.internal.Follow;
import io.tideline.internal.Hello;
import io.tideline.loop.Loop;
import io.tideline.replication.state.LiveBrokers;
import io.tideline.replication.state.Peer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** This broker's fetch streams, one to each leader, opened when a follower needs one. Any thread may call it. */
public final class FollowerStreams {
    private static final Logger LOG = LoggerFactory.getLogger(FollowerStreams.class);
    /** A failed stream stays in the table this long, so that a thousand retrying followers make one connection. */
    public static final long RECONNECT_PAUSE_MS = 50;

    /**
     * A new registration at either end needs a new stream: the leader fences a follower by the broker epoch in its
     * hello.
     */
    private record Ends(int leader, long leaderBrokerEpoch, long ownBrokerEpoch) {}

    private final int brokerId;
    private final Supplier<LiveBrokers> liveBrokers;
    private final PeerNetwork network;
    private final List<Loop> loops;
    // An entry is touched only on the loop of its leader.
    private final Map<Ends, FollowerStream> streams = new ConcurrentHashMap<>();
    private final Set<Integer> reportedLeaders = ConcurrentHashMap.newKeySet();
    private final AtomicLong nextSubscription = new AtomicLong();

    public FollowerStreams(int brokerId, Supplier<LiveBrokers> liveBrokers, PeerNetwork network, List<Loop> loops) {
        this.brokerId = brokerId;
        this.liveBrokers = liveBrokers;
        this.network = network;
        this.loops = loops;
    }

    public FollowerStream.Subscription subscribe(int leaderId, Follow follow, Subscriber subscriber) {
        Loop loop = loopOf(leaderId);
        var subscription = new FollowerStream.Subscription(nextSubscription.incrementAndGet(), subscriber, loop);
        loop.execute(() -> {
            LiveBrokers current = liveBrokers.get();
            Peer leader = current.peers().get(leaderId);
            if (leader == null) {
                subscription.lose();
            } else {
                streamTo(leader, current).add(subscription, follow);
            }
        });
        return subscription;
    }

    /** Closes the streams that a change of the live brokers has made obsolete. */
    public void onLiveBrokersChanged() {
        closeWhere(ends -> !isCurrent(ends), "a broker's registration changed");
    }

    public void close() {
        closeWhere(ends -> true, "this broker is stopping");
    }

    private void closeWhere(Predicate<Ends> obsolete, String reason) {
        for (int i = 0; i < loops.size(); i++) {
            int index = i;
            loops.get(index)
                    .execute(() -> streams.forEach((ends, stream) -> {
                        if (loopIndexOf(ends.leader()) == index && obsolete.test(ends)) {
                            stream.close(reason);
                        }
                    }));
        }
    }

    private boolean isCurrent(Ends ends) {
        LiveBrokers current = liveBrokers.get();
        Peer leader = current.peers().get(ends.leader());
        return leader != null && ends.equals(new Ends(leader.id(), leader.epoch(), current.brokerEpoch()));
    }

    private FollowerStream streamTo(Peer leader, LiveBrokers current) {
        Loop loop = loopOf(leader.id());
        return streams.computeIfAbsent(new Ends(leader.id(), leader.epoch(), current.brokerEpoch()), ends -> {
            Hello hello = Hello.newBuilder()
                    .setClusterId(current.clusterId())
                    .setBrokerId(brokerId)
                    .setBrokerEpoch(current.brokerEpoch())
                    .build();
            return FollowerStream.open(network, leader, loop, hello, ending -> {
                report(leader.id(), ending);
                loop.schedule(RECONNECT_PAUSE_MS, () -> streams.remove(ends));
            });
        });
    }

    /** Logs one line for an outage, however many partitions wait and however often they try again. */
    private void report(int leaderId, FollowerStream.Ending ending) {
        if (ending.wasAnswered()) {
            reportedLeaders.remove(leaderId);
        }
        if (ending.lostSubscriptions() > 0 && reportedLeaders.add(leaderId)) {
            LOG.warn(
                    "The fetch stream to broker {} is down, and its partitions keep trying: {}",
                    leaderId,
                    ending.reason());
        }
    }

    private Loop loopOf(int leaderId) {
        return loops.get(loopIndexOf(leaderId));
    }

    private int loopIndexOf(int leaderId) {
        return Math.floorMod(leaderId, loops.size());
    }
}
