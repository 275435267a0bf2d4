package io.tideline.sim;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** Idempotent producers and plain consumers on one topic, which the scenario may put under retention or compaction. */
final class RecordsWorkload implements Workload {
    private static final int PARTITIONS = 2;

    private final Scenario scenario;
    private final List<ReplicaWatch> watches = new ArrayList<>();
    private final List<SimClients> clients = new ArrayList<>();

    RecordsWorkload(Scenario scenario) {
        this.scenario = scenario;
    }

    @Override
    public void start(SimCluster cluster) {
        cluster.await(cluster.requestTopic("events", PARTITIONS, scenario.replicas(), topicSettings()))
                .result();
        for (int index = 0; index < PARTITIONS; index++) {
            SimPartition partition = cluster.partition("events", index);
            History history = new History(partition.name(), scenario.cleanup());
            watches.add(new ReplicaWatch(partition, history));
            clients.add(new SimClients(partition, history));
        }
        clients.forEach(SimClients::start);
    }

    @Override
    public void check() {
        for (int i = 0; i < PARTITIONS; i++) {
            watches.get(i).check();
        }
    }

    @Override
    public void windDown() {
        clients.forEach(SimClients::stopWriting);
    }

    @Override
    public boolean hasFinished() {
        return clients.stream().allMatch(SimClients::haveFinished);
    }

    @Override
    public void checkAtEnd() {
        watches.forEach(ReplicaWatch::checkAfresh);
    }

    @Override
    public String progress() {
        return clients.toString();
    }

    private Map<String, String> topicSettings() {
        Map<String, String> settings = new TreeMap<>();
        settings.put("min.insync.replicas", Integer.toString(scenario.minInSync()));
        switch (scenario.cleanup()) {
            case NONE -> {}
            case RETENTION -> settings.put("retention.bytes", "8192");
            case COMPACTION -> settings.put("cleanup.policy", "compact");
        }
        return settings;
    }
}
