package io.tideline.chaos.fault;

import io.tideline.chaos.history.History;
import io.tideline.chaos.history.Timeline;
import io.tideline.testkit.cluster.Node;
import io.tideline.testkit.local.LocalCluster;
import io.tideline.testkit.network.Endpoint;
import io.tideline.testkit.network.Impairment;
import io.tideline.testkit.network.ProxyNetwork;
import io.tideline.testkit.process.Await;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.OptionalInt;
import java.util.Random;
import java.util.stream.Stream;

/** One fault, from its injection until its victim has recovered. */
final class FaultInjection {
    private static final Duration ELECTION_TIMEOUT = Duration.ofSeconds(6);

    private final Nemesis.Arena arena;
    private final LocalCluster cluster;
    private final Fault fault;
    private final int victim;
    private final Endpoint endpoint;
    private final Random random;
    private final List<Integer> struck = new ArrayList<>();
    private String description = "";

    /**
     * @param victim is ignored by a fault of ZooKeeper
     */
    FaultInjection(Nemesis.Arena arena, Fault fault, int victim) {
        this.arena = arena;
        this.cluster = arena.cluster();
        this.fault = fault;
        this.victim = victim;
        this.endpoint = Endpoint.broker(victim);
        this.random = new Random(fault.seed());
    }

    void run() throws IOException, InterruptedException {
        long startMs = arena.history().nowMs();
        if (fault.kind().harm != FaultKind.Harm.ZOOKEEPER) {
            struck.add(victim);
        }
        try {
            strike();
        } finally {
            arena.history()
                    .timeline()
                    .add(new Timeline.Strike(
                            fault.kind().label(),
                            description,
                            List.copyOf(struck),
                            startMs,
                            arena.history().nowMs()));
        }
    }

    private void strike() throws IOException, InterruptedException {
        switch (fault.kind()) {
            case KILL -> {
                announce("kill -9 " + who());
                cluster.kill(victim);
                holdAndRestart(List.of(Node.broker(victim)));
            }
            case RESTART -> {
                announce("SIGTERM " + who());
                int code = cluster.stop(victim);
                description += code == 0 ? "" : ". It exited with code " + code;
                holdAndRestart(List.of(Node.broker(victim)));
            }
            case PAUSE -> {
                announce("SIGSTOP " + who());
                holdAndHeal(cluster.pause(victim));
            }
            case ISOLATE -> isolate();
            case PARTITION -> {
                announce("Cut " + who() + " off from everybody");
                holdAndHeal(cluster.links().isolate(victim));
            }
            case ONE_WAY -> cutOneWay();
            case LINK -> {
                int other = (victim + random.nextInt(2)) % History.BROKERS.size() + 1;
                struck.add(other);
                announce("Cut the link between " + who() + " and broker " + other);
                holdAndHeal(cluster.links().cutLink(victim, other));
            }
            case ZOOKEEPER_LINK -> {
                announce("Cut " + who() + " off from ZooKeeper");
                holdAndHeal(cluster.links().network().cut(endpoint, Endpoint.ZOOKEEPER));
            }
            case RESET -> {
                announce("Reset every connection of " + who());
                everybodyElse().forEach(peer -> cluster.links().network().reset(endpoint, peer));
            }
            case DELAY -> {
                var delay = Duration.ofMillis(random.nextLong(20, 400));
                announce("Delay all that " + who() + " sends by " + delay.toMillis() + " ms");
                holdAndHeal(Impairment.allOf(everybodyElse()
                        .map(peer -> cluster.links().network().delay(endpoint, peer, delay))
                        .toList()));
            }
            case DROP_ACKS -> {
                announce("Drop the acks of " + who());
                int before = cluster.links().droppedAcks(victim);
                holdAndHeal(cluster.links().dropAcks(victim, Integer.MAX_VALUE));
                description += ": " + (cluster.links().droppedAcks(victim) - before) + " in all";
            }
            case WIPE -> {
                announce("kill -9 " + who() + " and wipe its disk");
                cluster.kill(victim);
                DiskFaults.wipe(data());
                holdAndRestart(List.of(Node.broker(victim)));
            }
            case LOSE_TAIL -> {
                announce("kill -9 " + who() + " and lose unsynced writes");
                cluster.kill(victim);
                description += String.format(Locale.ROOT, ": %,d bytes", DiskFaults.loseUnsyncedTails(data(), random));
                holdAndRestart(List.of(Node.broker(victim)));
            }
            case ZOOKEEPER_LEADER -> killZooKeepers(1, "kill -9 ZooKeeper's leader");
            case ZOOKEEPER_QUORUM -> {
                int count = random.nextInt(2, 4);
                killZooKeepers(count, "kill -9 " + count + " of the 3 ZooKeeper servers");
            }
        }
    }

    private void isolate() throws InterruptedException {
        announce("Cut " + who() + " off from all but the clients");
        Impairment cut = cluster.links().isolateFromCluster(victim);
        hold();
        // Wait for an election, so that two brokers both think that they lead, however slow the machine.
        Await.within(ELECTION_TIMEOUT, () -> arena.partitionsLedBy(victim).isEmpty());
        cut.heal();
    }

    private void cutOneWay() throws InterruptedException {
        boolean deaf = random.nextBoolean();
        announce(
                deaf
                        ? "Drop all that the cluster sends to " + who()
                        : "Drop all that " + who() + " sends to the cluster");
        ProxyNetwork network = cluster.links().network();
        holdAndHeal(Impairment.allOf(cluster.links().peersOf(victim).stream()
                .map(peer -> deaf ? network.cutOneWay(peer, endpoint) : network.cutOneWay(endpoint, peer))
                .toList()));
    }

    /** Kills ZooKeeper servers, beginning with the ensemble's leader. */
    private void killZooKeepers(int count, String what) throws IOException, InterruptedException {
        List<Node> members = new ArrayList<>(cluster.zooKeepers());
        Collections.shuffle(members, random);
        cluster.zooKeeperLeader().ifPresent(leader -> Collections.swap(members, 0, members.indexOf(leader)));
        List<Node> victims = members.subList(0, count);
        announce(what);
        for (Node member : victims) {
            cluster.kill(member);
        }
        holdAndRestart(victims);
    }

    private void holdAndRestart(List<Node> nodes) throws IOException, InterruptedException {
        hold();
        cluster.start(nodes);
    }

    private void holdAndHeal(Impairment impairment) throws InterruptedException {
        hold();
        impairment.heal();
    }

    private void hold() throws InterruptedException {
        Thread.sleep(fault.holdMs());
    }

    private void announce(String what) {
        description = what;
        arena.narrator().accept(what);
    }

    private String who() {
        List<String> roles = new ArrayList<>();
        if (arena.poller().controller().equals(OptionalInt.of(victim))) {
            roles.add("controller");
        }
        List<String> led = arena.partitionsLedBy(victim);
        if (!led.isEmpty()) {
            roles.add("leads " + (led.size() == 1 ? led.get(0) : led.size() + " partitions"));
        }
        return endpoint + (roles.isEmpty() ? "" : " (" + String.join(", ", roles) + ")");
    }

    private Stream<Endpoint> everybodyElse() {
        return Stream.concat(cluster.links().peersOf(victim).stream(), Stream.of(Endpoint.CLIENTS));
    }

    private Path data() {
        return cluster.home(victim).data();
    }
}
