package io.tideline.server.broker;

import io.tideline.log.Cleaner;
import io.tideline.log.LogSettings;
import io.tideline.log.LogStore;
import io.tideline.log.Scrubber;
import io.tideline.log.Throttle;
import io.tideline.replication.Replicas;
import io.tideline.replication.Threads;
import io.tideline.settings.Settings;
import java.io.IOException;
import java.util.concurrent.Executor;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The recurring work on a broker's logs: checkpoints, retention, compaction and the scrub. */
final class Upkeep {
    private static final Logger LOG = LoggerFactory.getLogger(Upkeep.class);
    private static final long CHECKPOINT_INTERVAL_MS = 2_000;
    private static final long SECOND_MS = 1_000;

    private final LogStore logs;
    private final Executor chores;
    private final Replicas replicas;
    private final Threads threads;
    private final Settings settings;
    private final long cleanerBytes;
    private final Consumer<String> onNoStorage;
    private volatile boolean stopped;

    Upkeep(Platform platform, Replicas replicas, Threads threads, BrokerConfig config, Consumer<String> onNoStorage) {
        this.logs = platform.logs();
        this.chores = platform.chores();
        this.replicas = replicas;
        this.threads = threads;
        this.settings = config.settings();
        this.cleanerBytes = settings.given(LogSettings.CLEANER_MEMORY)
                .orElse(Math.min(
                        settings.get(LogSettings.CLEANER_MEMORY),
                        config.memory().maxCleanerBytes()));
        this.onNoStorage = onNoStorage;
    }

    void start() {
        every(CHECKPOINT_INTERVAL_MS, threads.maintenance(), this::checkpoint);
        every(settings.get(LogSettings.RETENTION_CHECK_INTERVAL).toMillis(), Runnable::run, replicas::applyRetention);
        long backoffMs = settings.get(LogSettings.CLEANER_BACKOFF).toMillis();
        every(Math.max(SECOND_MS, backoffMs), Runnable::run, replicas::rollOverdueSegments);
        startCleaners();
        long scrubBytes = settings.get(LogSettings.SCRUB_BYTES_PER_SECOND);
        if (scrubBytes > 0) {
            Scrubber scrubber = new Scrubber(logs);
            every(SECOND_MS, chores, () -> scrubber.scrub(scrubBytes));
        }
    }

    /** No job begins after this. Closing the logs ends those that are under way. */
    void stop() {
        stopped = true;
    }

    private void startCleaners() {
        int count = settings.get(LogSettings.CLEANER_THREADS);
        Throttle throttle = Throttle.bytesPerSecond(settings.get(LogSettings.CLEANER_BYTES_PER_SECOND));
        for (int i = 0; i < count; i++) {
            Cleaner cleaner = new Cleaner(logs, cleanerBytes / count, throttle);
            every(settings.get(LogSettings.CLEANER_BACKOFF).toMillis(), chores, () -> cleanWhile(cleaner::cleanNext));
        }
    }

    private void cleanWhile(BooleanSupplier cleanedOne) {
        while (!stopped && cleanedOne.getAsBoolean()) {
            replicas.onCleaned();
        }
    }

    private void checkpoint() {
        try {
            logs.checkpoint();
        } catch (IOException e) {
            onNoStorage.accept("No log directory works any more. " + e.getMessage());
        }
    }

    /** The pause counts from the end of a run, so runs never pile up. */
    private void every(long pauseMs, Executor executor, Runnable job) {
        if (stopped) {
            return;
        }
        threads.housekeeping().schedule(pauseMs, () -> {
            if (!stopped) {
                executor.execute(() -> {
                    try {
                        job.run();
                    } catch (RuntimeException e) {
                        LOG.error("Upkeep of the logs failed, and will be tried again", e);
                    }
                    every(pauseMs, executor, job);
                });
            }
        });
    }
}
