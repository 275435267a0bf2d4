package io.tideline.replication.disk;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import io.tideline.log.Log;
import io.tideline.log.LogContext;
import io.tideline.log.config.LogConfig;
import io.tideline.log.disk.SimDisk;
import io.tideline.log.manager.LogManager;
import io.tideline.loop.Loop;
import io.tideline.model.PartitionName;
import io.tideline.model.TopicId;
import io.tideline.testing.TestBatches;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class BackgroundFlusherTest {
    private static final int LOGS = 200;

    private final ManualLoop loop = new ManualLoop();
    private final Queue<Runnable> fsyncs = new ArrayDeque<>();
    private final MeterRegistry meters = new SimpleMeterRegistry();
    private final List<Log> logs = new ArrayList<>();
    private final List<BackgroundFlusher.Handle> handles = new ArrayList<>();
    private final List<Integer> turns = new ArrayList<>();
    private long nowMs;
    private final BackgroundFlusher flusher =
            new BackgroundFlusher(Duration.ofSeconds(1), loop, fsyncs::add, () -> MILLISECONDS.toNanos(nowMs), meters);

    @BeforeEach
    void openLogs() throws IOException {
        LogManager store = LogManager.open(
                new SimDisk(), List.of(Path.of("/data")), 1, new LogContext(InstantSource.system(), Runnable::run));
        TopicId topic = TopicId.random(new Random(1));
        for (int partition = 0; partition < LOGS; partition++) {
            int index = partition;
            logs.add(store.open(new PartitionName("orders", index), topic, LogConfig.DEFAULT));
            handles.add(flusher.handleFor(logs.get(index), loop, () -> turns.add(index)));
        }
    }

    @Test
    void roundTakesEachWrittenLogOnceOldestFirstAndFewAtATime() throws IOException {
        List<Integer> written = new ArrayList<>();
        for (int index = LOGS - 1; index >= 0; index -= 2) {
            write(index);
            write(index);
            written.add(index);
        }
        assertThat(fsyncs).isEmpty();
        assertThat(loop.timers).hasSize(1);

        pass(1_001);
        while (!fsyncs.isEmpty()) {
            assertThat(fsyncs).hasSizeLessThanOrEqualTo(BackgroundFlusher.THREADS);
            fsyncs.remove().run();
        }
        pass(0);

        assertThat(turns).isEqualTo(written);
        assertThat(logs).allMatch(log -> log.flushedOffset() == log.endOffset());
        assertThat(loop.timers).isEmpty();
    }

    @Test
    void peerLostDuringARoundStartsTheNextAsSoonAsThatEnds() throws IOException {
        write(0);
        pass(1_001);
        write(1);

        flusher.onPeerLost();
        assertThat(fsyncs).hasSize(1);
        runFsyncs();

        assertThat(logs.get(1).flushedOffset()).isEqualTo(1);
    }

    @Test
    void ageCountsUntilTheFsyncHasReturned() throws IOException {
        write(0);
        pass(1_001);
        write(1);
        pass(400);
        assertThat(unsyncedAgeMs()).isEqualTo(1_401);

        runFsyncs();

        assertThat(unsyncedAgeMs()).isEqualTo(400);
    }

    @Test
    void slowRoundOnABusyBrokerPutsOffTheNextButNotPastALostPeer() throws IOException {
        write(0);
        pass(1_001);
        pass(250);
        runFsyncs();
        write(0);
        // The loop gets to the news of that fsync 10 ms late.
        pass(10);

        pass(2_000);
        assertThat(fsyncs).isEmpty();

        flusher.onPeerLost();
        assertThat(fsyncs).hasSize(1);
    }

    @Test
    void hungFsyncsHoldUpNoRoundOfAnotherDirectory() throws IOException {
        Log other = LogManager.open(
                        new SimDisk(),
                        List.of(Path.of("/other")),
                        1,
                        new LogContext(InstantSource.system(), Runnable::run))
                .open(new PartitionName("events", 0), TopicId.random(new Random(2)), LogConfig.DEFAULT);
        logs.add(other);
        handles.add(flusher.handleFor(other, loop, () -> {}));
        for (int index = 0; index < LOGS; index++) {
            write(index);
        }
        pass(1_001);
        // These never return.
        fsyncs.clear();

        for (int round = 1; round <= 3; round++) {
            write(LOGS);
            pass(1_001);
            runFsyncs();
            pass(0);
            assertThat(other.flushedOffset()).isEqualTo(round);
        }
        assertThat(unsyncedAgeMs()).isCloseTo(4_004, within(0.001));
    }

    private void write(int index) throws IOException {
        logs.get(index).appendAsLeader(TestBatches.of("paid"), 0);
        handles.get(index).onWritten();
    }

    private void runFsyncs() {
        while (!fsyncs.isEmpty()) {
            fsyncs.remove().run();
        }
    }

    private void pass(long ms) {
        nowMs += ms;
        List<Due> due =
                loop.timers.stream().filter(timer -> timer.atMs() <= nowMs).toList();
        loop.timers.removeAll(due);
        due.forEach(timer -> timer.task().run());
    }

    private double unsyncedAgeMs() {
        return meters.get("tideline.log.unsynced.age").timeGauge().value(MILLISECONDS);
    }

    private record Due(long atMs, Runnable task) {}

    private final class ManualLoop implements Loop {
        final List<Due> timers = new ArrayList<>();

        @Override
        public void execute(Runnable task) {
            schedule(0, task);
        }

        @Override
        public boolean inLoop() {
            return true;
        }

        @Override
        public Timer schedule(long delayMs, Runnable task) {
            var due = new Due(nowMs + delayMs, task);
            timers.add(due);
            return () -> timers.remove(due);
        }
    }
}
