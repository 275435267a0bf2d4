package io.tideline.server.netty;

import io.netty.util.concurrent.EventExecutor;
import io.netty.util.concurrent.ScheduledFuture;
import io.tideline.loop.Loop;
import java.util.concurrent.TimeUnit;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A {@link Loop} that runs on a Netty executor. */
public record NettyLoop(EventExecutor executor) implements Loop {
    private static final Logger LOG = LoggerFactory.getLogger(NettyLoop.class);

    @Override
    public void execute(Runnable task) {
        executor.execute(task);
    }

    @Override
    public boolean inLoop() {
        return executor.inEventLoop();
    }

    @Override
    public Timer schedule(long delayMs, Runnable task) {
        ScheduledFuture<?> scheduled = executor.schedule(() -> runLogged(task), delayMs, TimeUnit.MILLISECONDS);
        return () -> scheduled.cancel(false);
    }

    /** Netty logs what a plain task throws, but keeps a timer's exception in a future that nobody reads. */
    private static void runLogged(Runnable task) {
        try {
            task.run();
        } catch (RuntimeException e) {
            LOG.error("A timer failed", e);
        }
    }
}
