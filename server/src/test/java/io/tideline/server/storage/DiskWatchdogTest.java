package io.tideline.server.storage;

import static org.assertj.core.api.Assertions.assertThat;

import io.tideline.loop.Loop;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.Executor;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class DiskWatchdogTest {
    private final Queue<Runnable> beats = new ArrayDeque<>();
    private final Queue<Runnable> queued = new ArrayDeque<>();
    private final Queue<Runnable> probes = new ArrayDeque<>();
    private final Queue<Runnable> loopTasks = new ArrayDeque<>();
    private boolean diskAnswers = true;
    private boolean loopIsStuck;
    private Runnable fsync = () -> {};
    private final List<Boolean> changes = new ArrayList<>();
    private final DiskWatchdog watch = new DiskWatchdog(
            new BeatLoop(Runnable::run), 30_000, 5_000, new DiskProbes(List.of(this::probe, this::probe), probes::add));
    private final Executor pool = watch.watching(queued::add);

    @BeforeEach
    void start() {
        watch.start(List.of(new BeatLoop(loopTasks::add)), new BeatLoop(Runnable::run), changes::add);
    }

    @Test
    void aLongQueueThatMovesIsNoStall() {
        for (int i = 0; i < 100; i++) {
            pool.execute(() -> passSeconds(3));
        }
        while (!queued.isEmpty()) {
            queued.remove().run();
        }

        assertThat(changes).isEmpty();
    }

    @Test
    void aTaskThatDoesNotFinishIsAStallUntilItDoes() {
        pool.execute(() -> passSeconds(33));
        queued.remove().run();
        assertThat(changes).containsExactly(true);

        passSeconds(3);
        assertThat(changes).containsExactly(true, false);
    }

    @Test
    void aQueueThatStandsStillIsAStallCountedFromItsFirstTask() {
        passSeconds(300);
        pool.execute(() -> {});
        passSeconds(30);
        assertThat(changes).isEmpty();

        pool.execute(() -> {});
        passSeconds(3);
        assertThat(changes).containsExactly(true);
    }

    @Test
    void slowWorkOnADiskThatAnswersProbesLateIsNoStall() {
        diskAnswers = false;
        pool.execute(() -> {
            for (int i = 0; i < 7; i++) {
                passSeconds(4);
                probes.remove().run();
                probes.remove().run();
            }
        });
        queued.remove().run();

        assertThat(changes).isEmpty();
    }

    @Test
    void oneDirectoryThatAnswersNoProbeIsAStallWithinSecondsAndUntilItDoes() {
        diskAnswers = false;
        pool.execute(() -> {
            passSeconds(1);
            probes.remove().run();
            passSeconds(5);
        });
        queued.remove().run();
        assertThat(changes).containsExactly(true);

        passSeconds(60);
        assertThat(changes).containsExactly(true);
        assertThat(probes).hasSize(2);

        diskAnswers = true;
        passSeconds(1);
        assertThat(changes).containsExactly(true, false);
    }

    @Test
    void aDiskWithNoSlowWorkIsNotProbed() {
        diskAnswers = false;
        passSeconds(60);

        assertThat(probes).isEmpty();
    }

    @Test
    void aDiskThatBlocksAppendsIsAStallWithinASecondButNotAgainSoon() {
        blockAppends(1);
        assertThat(changes).containsExactly(true, false);

        blockAppends(4);
        assertThat(changes).hasSize(2);

        passSeconds(600);
        blockAppends(1);
        assertThat(changes).hasSize(4);
    }

    @Test
    void aBusyLoopBesideASlowFsyncIsNoStall() {
        loopIsStuck = true;
        fsync = () -> {
            fsync = () -> {};
            passSeconds(4);
        };
        passSeconds(5);

        assertThat(changes).isEmpty();
    }

    private void blockAppends(int seconds) {
        loopIsStuck = true;
        diskAnswers = false;
        passSeconds(seconds);
        loopIsStuck = false;
        diskAnswers = true;
        passSeconds(1);
    }

    private void probe(Runnable onWritten) {
        onWritten.run();
        fsync.run();
    }

    private void passSeconds(int seconds) {
        for (int i = 0; i < 5 * seconds; i++) {
            beats.remove().run();
            while (!loopIsStuck && !loopTasks.isEmpty()) {
                loopTasks.remove().run();
            }
            while (diskAnswers && !probes.isEmpty()) {
                probes.remove().run();
            }
        }
    }

    private final class BeatLoop implements Loop {
        private final Executor tasks;

        BeatLoop(Executor tasks) {
            this.tasks = tasks;
        }

        @Override
        public void execute(Runnable task) {
            tasks.execute(task);
        }

        @Override
        public boolean inLoop() {
            return true;
        }

        @Override
        public Timer schedule(long delayMs, Runnable task) {
            beats.add(task);
            return () -> beats.remove(task);
        }
    }
}
