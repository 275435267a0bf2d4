package io.tideline.replication.disk;

import io.tideline.loop.Loop;
import io.tideline.replication.ReplicaThreads;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The runner of one replica's blocking work, which it takes off the loop and reports back on. Call it on that loop. */
public final class DiskTaskRunner {
    private static final Logger LOG = LoggerFactory.getLogger(DiskTaskRunner.class);
    public static final long RETRY_MS = 1_000;

    public interface Work {
        void run() throws IOException;
    }

    private final Loop loop;
    private final ReplicaThreads threads;
    private final Consumer<Exception> onFault;
    private int underWay;
    private boolean abandoned;
    private @Nullable Runnable onIdle;

    public DiskTaskRunner(Loop loop, ReplicaThreads threads, Consumer<Exception> onFault) {
        this.loop = loop;
        this.threads = threads;
        this.onFault = onFault;
    }

    /** As {@link #untilDone}, for work that may no longer be wanted by the time that a shortage is over. */
    public void once(Work work, Consumer<IOException> onShortage, Runnable next) {
        start(threads.fsyncs(), work, onShortage, next);
    }

    /**
     * Runs work that a full disk may stop, and retries it until it succeeds. A disk that has failed takes the replica
     * out of service before the outcome is back, so a failed fsync is never repeated.
     */
    void untilDone(Work work, Runnable next) {
        untilDone(threads.fsyncs(), work, next);
    }

    /** As {@link #untilDone}, for work that no write waits for. */
    void maintainUntilDone(Work work, Runnable next) {
        untilDone(threads.maintenance(), work, next);
    }

    /** As {@link #untilDone}, for work that creates or opens files and syncs nothing. */
    void openUntilDone(Work work, Runnable next) {
        untilDone(threads.fileOpens(), work, next);
    }

    private void untilDone(Executor pool, Work work, Runnable next) {
        start(
                pool,
                work,
                shortage -> {
                    LOG.warn("A write to the disk failed, and will be tried again: {}", shortage.toString());
                    loop.schedule(RETRY_MS, () -> untilDone(pool, work, next));
                },
                next);
    }

    /** After this no work starts, and the callbacks of work that is under way do not run. */
    public void abandon() {
        abandoned = true;
    }

    public void whenIdle(Runnable task) {
        if (underWay == 0) {
            task.run();
        } else {
            onIdle = task;
        }
    }

    private void start(Executor pool, Work work, Consumer<IOException> onFailure, Runnable next) {
        assert loop.inLoop();
        if (abandoned) {
            return;
        }
        underWay++;
        pool.execute(() -> {
            Runnable sequel = attempt(work, onFailure, next);
            loop.execute(() -> {
                if (--underWay == 0 && onIdle != null) {
                    onIdle.run();
                }
                if (!abandoned) {
                    sequel.run();
                }
            });
        });
    }

    private Runnable attempt(Work work, Consumer<IOException> onFailure, Runnable next) {
        try {
            work.run();
            return next;
        } catch (IOException e) {
            return () -> onFailure.accept(e);
        } catch (RuntimeException e) {
            return () -> onFault.accept(e);
        }
    }
}
