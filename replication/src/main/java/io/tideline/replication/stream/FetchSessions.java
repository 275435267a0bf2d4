package io.tideline.replication.stream;

import io.tideline.internal.Follow;
import io.tideline.internal.Hello;
import io.tideline.replication.loop.Loop;
import io.tideline.replication.state.Peer;
import io.tideline.replication.state.Roster;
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
public final class FetchSessions {
    private static final Logger LOG = LoggerFactory.getLogger(FetchSessions.class);
    /** A failed stream keeps its place this long, so that a thousand retrying followers make one connection. */
    public static final long RECONNECT_PAUSE_MS = 50;

    /** A new registration at either end needs a new stream: the leader judges a follower by the epoch in its hello. */
    private record Ends(int leader, long leaderBrokerEpoch, long ownBrokerEpoch) {}

    private final int brokerId;
    private final Supplier<Roster> roster;
    private final PeerNetwork network;
    private final List<Loop> loops;
    // An entry is touched only on the loop of its leader.
    private final Map<Ends, FetchSession> sessions = new ConcurrentHashMap<>();
    private final Set<Integer> reportedLeaders = ConcurrentHashMap.newKeySet();
    private final AtomicLong nextSubscription = new AtomicLong();

    public FetchSessions(int brokerId, Supplier<Roster> roster, PeerNetwork network, List<Loop> loops) {
        this.brokerId = brokerId;
        this.roster = roster;
        this.network = network;
        this.loops = loops;
    }

    public FetchSession.Subscription subscribe(int leaderId, Follow follow, Subscriber subscriber) {
        Loop loop = loopOf(leaderId);
        var subscription = new FetchSession.Subscription(nextSubscription.incrementAndGet(), subscriber, loop);
        loop.execute(() -> {
            Roster current = roster.get();
            Peer leader = current.peers().get(leaderId);
            if (leader == null) {
                subscription.lose();
            } else {
                sessionTo(leader, current).add(subscription, follow);
            }
        });
        return subscription;
    }

    /** Closes the streams that a new roster has made obsolete. */
    public void onRosterChanged() {
        closeWhere(ends -> !isCurrent(ends), "a broker's registration changed");
    }

    public void close() {
        closeWhere(ends -> true, "this broker is stopping");
    }

    private void closeWhere(Predicate<Ends> obsolete, String reason) {
        for (int i = 0; i < loops.size(); i++) {
            int index = i;
            loops.get(index)
                    .execute(() -> sessions.forEach((ends, session) -> {
                        if (loopIndexOf(ends.leader()) == index && obsolete.test(ends)) {
                            session.close(reason);
                        }
                    }));
        }
    }

    private boolean isCurrent(Ends ends) {
        Roster current = roster.get();
        Peer leader = current.peers().get(ends.leader());
        return leader != null && ends.equals(new Ends(leader.id(), leader.epoch(), current.brokerEpoch()));
    }

    private FetchSession sessionTo(Peer leader, Roster current) {
        Loop loop = loopOf(leader.id());
        return sessions.computeIfAbsent(new Ends(leader.id(), leader.epoch(), current.brokerEpoch()), ends -> {
            Hello hello = Hello.newBuilder()
                    .setClusterId(current.clusterId())
                    .setBrokerId(brokerId)
                    .setBrokerEpoch(current.brokerEpoch())
                    .build();
            return FetchSession.open(network, leader, loop, hello, ending -> {
                report(leader.id(), ending);
                loop.schedule(RECONNECT_PAUSE_MS, () -> sessions.remove(ends));
            });
        });
    }

    /** One line for an outage, however many partitions wait and however often they try again. */
    private void report(int leaderId, FetchSession.Ending ending) {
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
