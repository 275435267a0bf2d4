package io.tideline.replication.stream;

import io.tideline.internal.FollowerMessage;
import io.tideline.internal.LeaderMessage;
import io.tideline.loop.BidiStream;
import io.tideline.loop.Loop;
import io.tideline.replication.state.Peer;
import io.tideline.wire.Framed;

/** The network over which followers open fetch streams to leaders. */
public interface PeerNetwork {
    /**
     * Connects afresh, so that no earlier failure delays it. Call it on {@code loop}, which then owns the link. It
     * returns at once, and the listener is not called before it has.
     */
    BidiStream<FollowerMessage> connect(Peer leader, Loop loop, BidiStream.Listener<Framed<LeaderMessage>> listener);

    default PieceLimits pieceLimits() {
        return PieceLimits.DEFAULT;
    }
}
