package io.tideline.replication.disk;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.tideline.log.Log;
import io.tideline.loop.Loop;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ConcurrentSkipListMap;
import java.util.concurrent.Executor;
import java.util.function.LongSupplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * The scheduler that fsyncs all of a broker's logs soon after they are written, which bounds what a power loss on every
 * broker can take. No ack waits for it. Any thread may call it.
 *
 * <p>Each log directory has its own rounds, one at a time, so a hung fsync holds up no other disk. A round takes the
 * logs that have been written since their last fsync, oldest first. Each log is queued at most once, and one that is
 * idle not at all.
 */
public final class BackgroundFlusher {
    private static final Logger LOG = LoggerFactory.getLogger(BackgroundFlusher.class);

    /** How many fsyncs run at once in one directory. A journalling file system commits those together. */
    public static final int THREADS = 4;

    private record QueuedFlush(Handle handle, long writtenNanos) {}

    private final Duration interval;
    private final Loop timers;
    private final Executor threads;
    private final LongSupplier nanoTime;

    private final Map<Path, Rounds> directories = new ConcurrentSkipListMap<>();
    private volatile boolean stopped;

    /**
     * @param interval how long a record waits for its round, unless the {@link FlushPace} stretches that
     * @param threads has {@link #THREADS} for each directory, and runs no truncation or read, which a long round would delay
     */
    public BackgroundFlusher(
            Duration interval, Loop timers, Executor threads, LongSupplier nanoTime, MeterRegistry meters) {
        this.interval = interval;
        this.timers = timers;
        this.threads = threads;
        this.nanoTime = nanoTime;
        TimeGauge.builder("tideline.log.unsynced.age", this::oldestUnsyncedNanos, NANOSECONDS)
                .description("How long the oldest record that is not yet fsynced has been on this broker")
                .register(meters);
    }

    /**
     * Starts a round now, or as soon as the one under way ends. Failures that take every broker seldom strike them in the
     * same instant, so the loss of one peer is the time to get to the disk (Alagappan et al., OSDI 2018).
     */
    public void onPeerLost() {
        directories.values().forEach(Rounds::hurry);
    }

    /** No fsync begins after this. Closing the logs flushes them. */
    public void stop() {
        stopped = true;
        directories.values().forEach(Rounds::clear);
    }

    /** @param onFlushed runs on {@code loop} after each background fsync of the log */
    Handle handleFor(Log log, Loop loop, Runnable onFlushed) {
        return new Handle(log, loop, onFlushed);
    }

    private long oldestUnsyncedNanos() {
        return directories.values().stream()
                .mapToLong(Rounds::oldestUnsyncedNanos)
                .max()
                .orElse(0);
    }

    /** The rounds of one log directory. */
    private final class Rounds {
        // These are guarded by this lock, which is never held during an fsync.
        private final FlushPace pace = new FlushPace(interval.toNanos(), nanoTime.getAsLong());
        private final Queue<QueuedFlush> nextRound = new ArrayDeque<>();
        private final Queue<QueuedFlush> thisRound = new ArrayDeque<>();
        private final List<QueuedFlush> running = new ArrayList<>();
        private boolean urgent;
        private boolean timerIsSet;

        synchronized void hurry() {
            urgent = !nextRound.isEmpty();
            proceed();
        }

        synchronized void clear() {
            nextRound.clear();
            thisRound.clear();
        }

        synchronized long oldestUnsyncedNanos() {
            // Fsyncs begin in the order in which they were queued.
            QueuedFlush oldest = !running.isEmpty() ? running.get(0) : nextRound.peek();
            return oldest == null ? 0 : nanoTime.getAsLong() - oldest.writtenNanos();
        }

        synchronized void enqueue(Handle handle) {
            if (!stopped) {
                nextRound.add(new QueuedFlush(handle, nanoTime.getAsLong()));
                proceed();
            }
        }

        synchronized void onTimer() {
            timerIsSet = false;
            proceed();
        }

        private void proceed() {
            if (!running.isEmpty() || nextRound.isEmpty()) {
                return;
            }
            long now = nanoTime.getAsLong();
            long waitNanos = pace.remainingWait(nextRound.element().writtenNanos(), now);
            if (urgent || waitNanos <= 0) {
                urgent = false;
                pace.onRoundBegan(now);
                thisRound.addAll(nextRound);
                nextRound.clear();
                fillThreads();
            } else if (!timerIsSet) {
                timerIsSet = true;
                // The timer is never reset, so it must be short in case an urgent round shortens the wait.
                timers.schedule(NANOSECONDS.toMillis(Math.min(waitNanos, pace.interval())) + 1, this::onTimer);
            }
        }

        private void fillThreads() {
            while (running.size() < THREADS && !thisRound.isEmpty()) {
                QueuedFlush next = thisRound.remove();
                running.add(next);
                threads.execute(() -> {
                    try {
                        next.handle().flush();
                    } finally {
                        onFlushEnded(next);
                    }
                });
            }
        }

        synchronized void onFlushEnded(QueuedFlush next) {
            running.remove(next);
            fillThreads();
            if (running.isEmpty()) {
                pace.onRoundEnded(nanoTime.getAsLong());
                proceed();
            }
        }

        synchronized void onLoopDelay(long nanos) {
            pace.onLoopDelay(nanos);
        }
    }

    /** One log's access to the flusher. */
    final class Handle {
        private final Log log;
        private final Rounds rounds;
        private final Loop loop;
        private final Runnable onFlushed;
        private volatile boolean queued;

        private Handle(Log log, Loop loop, Runnable onFlushed) {
            this.log = log;
            this.rounds = directories.computeIfAbsent(log.directory(), path -> new Rounds());
            this.loop = loop;
            this.onFlushed = onFlushed;
        }

        /**
         * Call on the log's loop after an append. All but the first call before each fsync cost one read of a field.
         */
        void onWritten() {
            if (!queued) {
                queued = true;
                rounds.enqueue(this);
            }
        }

        private void flush() {
            // The flag is cleared before the log's end is read, so an append is either covered by this fsync or queues
            // the next.
            queued = false;
            try {
                if (log.flushedOffset() < log.endOffset()) {
                    log.flush();
                }
            } catch (IOException e) {
                // A failed fsync has taken the directory offline, and its replicas out of service: they queue no more.
                // After a shortage of space or of file handles, onFlushed finds the log unflushed and queues it again.
                LOG.debug("The background flush of {} failed: {}", log.name(), e.toString());
            }
            long handedOver = nanoTime.getAsLong();
            loop.execute(() -> {
                rounds.onLoopDelay(nanoTime.getAsLong() - handedOver);
                onFlushed.run();
            });
        }
    }
}
