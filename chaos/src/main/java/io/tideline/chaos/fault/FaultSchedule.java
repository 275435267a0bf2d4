package io.tideline.chaos.fault;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.EnumSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SplittableRandom;

/** An endless series of rounds that depends only on the seed. Kinds come in shuffled cycles, so each one occurs. */
public final class FaultSchedule {
    private static final int OVERLAP_PERCENT = 45;
    private static final List<Fault.Aim> AIMS =
            List.of(Fault.Aim.LEADER, Fault.Aim.LEADER, Fault.Aim.CONTROLLER, Fault.Aim.ANY);

    /** One fault, or two that overlap, after a time without faults. */
    record Round(long calmMs, List<Fault> faults) {}

    private final Random random;
    private final Set<FaultKind> kinds;
    private final Deque<FaultKind> deck = new ArrayDeque<>();
    private boolean isolateLeaderNext;

    /** @param isolateLeaderFirst whether to open with the fault that costs {@code acks=1} its records, if it is allowed */
    public FaultSchedule(long seed, Set<FaultKind> kinds, boolean isolateLeaderFirst) {
        // Random's first numbers are similar for similar seeds, so the seed is mixed first.
        this.random = new Random(new SplittableRandom(seed).nextLong());
        this.kinds = EnumSet.copyOf(kinds);
        this.isolateLeaderNext = isolateLeaderFirst && kinds.contains(FaultKind.ISOLATE);
    }

    Round next() {
        long calmMs = random.nextLong(1_000, 2_500);
        if (isolateLeaderNext) {
            isolateLeaderNext = false;
            return new Round(calmMs, List.of(plan(FaultKind.ISOLATE, Fault.Aim.LEADER, 0)));
        }
        Fault first = deal(0);
        if (random.nextInt(100) < OVERLAP_PERCENT && first.kind().mayOverlap(top())) {
            return new Round(calmMs, List.of(first, deal(random.nextLong(first.holdMs()))));
        }
        return new Round(calmMs, List.of(first));
    }

    private Fault deal(long afterMs) {
        Fault fault = plan(top(), AIMS.get(random.nextInt(AIMS.size())), afterMs);
        deck.remove();
        return fault;
    }

    private FaultKind top() {
        if (deck.isEmpty()) {
            List<FaultKind> shuffled = new ArrayList<>(kinds);
            Collections.shuffle(shuffled, random);
            deck.addAll(shuffled);
        }
        return deck.element();
    }

    private Fault plan(FaultKind kind, Fault.Aim aim, long afterMs) {
        long holdMs = switch (kind) {
            // The time that a process takes to start comes on top.
            case KILL, RESTART, WIPE, LOSE_TAIL, ZOOKEEPER_LEADER, RESET -> random.nextLong(200, 2_000);
            // The range spans both the heartbeat timeout and ZooKeeper's session timeout.
            case PAUSE, ZOOKEEPER_QUORUM -> random.nextLong(1_000, 7_500);
            case ISOLATE, PARTITION, ONE_WAY, LINK, DELAY -> random.nextLong(3_000, 7_000);
            case DROP_ACKS -> random.nextLong(1_500, 3_000);
            case ZOOKEEPER_LINK -> random.nextLong(4_000, 8_500);
        };
        // Only a leader has acks to drop.
        return new Fault(
                kind, kind == FaultKind.DROP_ACKS ? Fault.Aim.LEADER : aim, afterMs, holdMs, random.nextLong());
    }
}
