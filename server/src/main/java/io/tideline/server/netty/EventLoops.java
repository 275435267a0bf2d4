package io.tideline.server.netty;

import io.netty.channel.EventLoopGroup;
import io.netty.util.concurrent.EventExecutor;
import io.tideline.loop.Loop;
import io.tideline.thread.LoopThreads;
import io.tideline.wire.Transport;
import java.util.ArrayList;
import java.util.List;

/** The event loops that serve a broker's sockets and partitions. */
public final class EventLoops {
    private final EventLoopGroup group;
    private final List<NettyLoop> loops = new ArrayList<>();

    public EventLoops(int count) {
        group = Transport.newLoops("event-loop", count);
        for (EventExecutor executor : group) {
            executor.execute(LoopThreads::markCurrent);
            loops.add(new NettyLoop(executor));
        }
    }

    public EventLoopGroup group() {
        return group;
    }

    public List<Loop> all() {
        return List.copyOf(loops);
    }

    /** The loop that is running the caller. */
    public NettyLoop current() {
        for (NettyLoop loop : loops) {
            if (loop.executor().inEventLoop()) {
                return loop;
            }
        }
        throw new IllegalStateException(Thread.currentThread() + " is not an event loop");
    }
}
