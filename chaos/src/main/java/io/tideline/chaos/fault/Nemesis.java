package io.tideline.chaos.fault;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.Uninterruptibles;
import io.tideline.chaos.cluster.ClusterPoller;
import io.tideline.chaos.history.History;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.OptionalInt;
import java.util.Random;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** The runner of a fault schedule, a round at a time. Each fault runs on its own thread, and undoes itself. */
public final class Nemesis {
    /** How long a round waits for the cluster to recover. After that the next fault hits a weakened cluster. */
    private static final Duration MEND_TIMEOUT = Duration.ofSeconds(3);

    private static final Duration CATCH_UP_TIMEOUT = Duration.ofSeconds(10);
    private static final Duration STOP_TIMEOUT = Duration.ofMinutes(1);

    /** @param narrator told of each fault as it begins, on any thread */
    public record Arena(LocalCluster cluster, ClusterPoller poller, History history, Consumer<String> narrator) {
        /** Once the user's clients write, only their partitions count, so that faults aim at those. */
        List<String> partitionsLedBy(int broker) {
            List<String> users = history.userTopics().written();
            return (users.isEmpty() ? history.traffic().partitions() : users)
                    .stream()
                            .filter(partition ->
                                    history.timeline().leaderOf(partition).equals(OptionalInt.of(broker)))
                            .toList();
        }
    }

    private final Arena arena;
    private final FaultSchedule schedule;
    private final ExecutorService threads = Executors.newCachedThreadPool();
    /** The broker that lost data, until it is seen to have caught up. */
    private OptionalInt recovering = OptionalInt.empty();

    public Nemesis(Arena arena, FaultSchedule schedule) {
        this.arena = arena;
        this.schedule = schedule;
    }

    /**
     * Returns when the last fault that began before {@code endMs} is undone. It returns sooner if a process dies by itself, or
     * once {@code wanted} is false.
     *
     * @throws CommandFailure if a process that was to be stopped or restarted failed
     */
    public void runUntil(long endMs, BooleanSupplier wanted) throws IOException, InterruptedException {
        try {
            while (arena.cluster().casualties().isEmpty()) {
                FaultSchedule.Round round = schedule.next();
                Thread.sleep(Math.max(
                        0, Math.min(round.calmMs(), endMs - arena.history().nowMs())));
                if (arena.history().nowMs() >= endMs || !wanted.getAsBoolean()) {
                    return;
                }
                play(round);
                Await.within(MEND_TIMEOUT, () -> arena.poller().whatIsAmiss().isEmpty());
            }
        } finally {
            // No thread may start a process once the caller has begun to clean up.
            threads.shutdownNow();
            if (!Uninterruptibles.awaitTerminationUninterruptibly(threads, STOP_TIMEOUT)) {
                arena.narrator().accept("A fault is stuck, and is left to end with this process");
            }
        }
    }

    private void play(FaultSchedule.Round round) throws IOException, InterruptedException {
        List<Integer> unharmed = new ArrayList<>(History.BROKERS);
        List<Future<?>> running = new ArrayList<>();
        boolean mayLoseData = round.faults().stream().anyMatch(Nemesis::losesData) && awaitRecovering();
        for (Fault fault : round.faults()) {
            if (losesData(fault) && !arena.history().userTopics().areFullyReplicated()) {
                arena.narrator()
                        .accept("Skipped a %s: a topic has fewer than 3 replicas"
                                .formatted(fault.kind().label()));
                continue;
            }
            if (losesData(fault) && !mayLoseData) {
                arena.narrator()
                        .accept("Skipped a %s: broker %d has not caught up since it lost data"
                                .formatted(fault.kind().label(), recovering.orElseThrow()));
                continue;
            }
            Thread.sleep(fault.afterMs());
            int victim = choose(fault, unharmed);
            if (fault.kind().harm != FaultKind.Harm.ZOOKEEPER) {
                unharmed.remove(Integer.valueOf(victim));
            }
            if (losesData(fault)) {
                recovering = OptionalInt.of(victim);
            }
            running.add(threads.submit(() -> {
                new FaultInjection(arena, fault, victim).run();
                return fault;
            }));
        }
        for (Future<?> injection : running) {
            await(injection);
        }
    }

    private boolean awaitRecovering() throws InterruptedException {
        return recovering.isEmpty()
                || Await.within(CATCH_UP_TIMEOUT, () -> arena.poller().hasCaughtUp(recovering.orElseThrow()));
    }

    private int choose(Fault fault, List<Integer> candidates) {
        List<Integer> shuffled = new ArrayList<>(candidates);
        Collections.shuffle(shuffled, new Random(~fault.seed()));
        return shuffled.stream()
                .filter(broker -> switch (fault.aim()) {
                    case LEADER -> !arena.partitionsLedBy(broker).isEmpty();
                    case CONTROLLER -> arena.poller().controller().equals(OptionalInt.of(broker));
                    case ANY -> true;
                })
                .findFirst()
                .orElse(shuffled.get(0));
    }

    private static boolean losesData(Fault fault) {
        return fault.kind().harm == FaultKind.Harm.DATA;
    }

    private static void await(Future<?> injection) throws IOException, InterruptedException {
        try {
            injection.get();
        } catch (ExecutionException e) {
            Throwable cause = Objects.requireNonNull(e.getCause());
            Throwables.throwIfInstanceOf(cause, IOException.class);
            Throwables.throwIfUnchecked(cause);
            throw new IllegalStateException(cause);
        }
    }
}
