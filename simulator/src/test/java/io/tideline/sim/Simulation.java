package io.tideline.sim;

import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** One seeded run: workloads use a cluster through random faults, then the faults end and the cluster must converge. */
final class Simulation {
    /** Each seed runs one of these sets of workloads. The workloads of a set share the cluster. */
    private static final List<Function<Scenario, List<Workload>>> CASTS = List.of(
            scenario -> List.of(new RecordsWorkload(scenario)),
            scenario -> List.of(new RecordsWorkload(scenario), new OperatorWorkload(scenario)),
            scenario -> List.of(new GroupsWorkload(scenario)),
            scenario -> List.of(new TransactionsWorkload(scenario)),
            scenario -> List.of(new PowerLossWorkload(scenario)),
            scenario -> List.of(new MistakesWorkload(scenario, false)),
            scenario -> List.of(new MistakesWorkload(scenario, true), new OperatorWorkload(scenario)),
            MirrorWorkload::castFor);

    private static final int NEMESIS_TURNS = 24;
    /** Short gaps catch a change half done, and long ones let timeouts fire. */
    private static final List<Integer> MAX_GAPS_MS = List.of(3, 30, 300, 3_000, 8_000);

    private static final long CONVERGENCE_LIMIT_MS = 180_000;

    private final long seed;
    private final Scenario scenario;
    private final List<Workload> workloads;
    private final SimCluster cluster;
    private final Nemesis nemesis;

    Simulation(long seed) {
        this(seed, CASTS.get(Math.floorMod(seed, CASTS.size())));
    }

    Simulation(long seed, Function<Scenario, List<Workload>> cast) {
        this.seed = seed;
        this.scenario = Scenario.of(seed);
        this.workloads = cast.apply(scenario);
        Map<String, String> settings = scenario.brokerSettings();
        workloads.forEach(workload -> settings.putAll(workload.brokerSettings()));
        this.cluster = new SimCluster(seed, scenario.brokers(), settings);
        cluster.network().usePieceLimits(scenario.pieces());
        this.nemesis = new Nemesis(
                cluster,
                scenario.withOnly(fault -> workloads.stream().allMatch(workload -> workload.tolerates(fault))));
    }

    /** @return a digest of the run, which the same seed must always give */
    String run() {
        try {
            start();
            for (int turn = 0; turn < NEMESIS_TURNS; turn++) {
                cluster.runFor(cluster.random().nextInt(cluster.pick(MAX_GAPS_MS)));
                workloads.forEach(Workload::betweenFaults);
                nemesis.act();
            }
            nemesis.healAll();
            converge();
            workloads.forEach(Workload::checkAtEnd);
        } catch (AssertionError | RuntimeException e) {
            throw new AssertionError(
                    "Seed %d failed at %d ms: %s%nReplay it with -Pfull -Dsim.seed=%d -Dsim.seeds=1%n%s%n%s"
                            .formatted(seed, cluster.nowMs(), e, seed, scenario, String.join("\n", nemesis.diary())),
                    e);
        }
        // Nearly every task draws a random number, so the next one tells whether two runs took the same steps.
        return "%d ms, %d tasks, %s, %x"
                .formatted(
                        cluster.nowMs(),
                        cluster.scheduler().tasksRun(),
                        progress(),
                        cluster.random().nextLong());
    }

    private void start() {
        cluster.brokers().forEach(SimBroker::start);
        cluster.runUntil(() -> cluster.brokers().stream().allMatch(SimBroker::isReady));
        for (Workload workload : workloads) {
            workload.start(cluster);
            cluster.always(workload::check);
        }
    }

    private void converge() {
        cluster.runFor(500);
        workloads.forEach(Workload::windDown);
        long deadlineMs = cluster.nowMs() + CONVERGENCE_LIMIT_MS;
        while (!hasConverged()) {
            if (cluster.nowMs() > deadlineMs) {
                throw Invariant.CONVERGES.broken(progress() + " in " + cluster.stored());
            }
            cluster.runFor(50);
        }
    }

    private boolean hasConverged() {
        return workloads.stream().allMatch(Workload::hasFinished)
                && cluster.brokers().stream().allMatch(broker -> broker.isReady() && !broker.hasDamage())
                && cluster.partitions().stream().allMatch(SimPartition::isFullyInSync);
    }

    private List<String> progress() {
        return workloads.stream().map(Workload::progress).toList();
    }
}
