package io.tideline.client;

import io.tideline.client.internal.admin.Health;
import io.tideline.internal.PartitionSample;
import io.tideline.internal.SurveyResponse;
import java.util.List;
import java.util.OptionalInt;

/** A cluster's health, combined from the answers of all its brokers. If none answered, it has only a problem. */
public final class ClusterHealth {
    /** A number of partitions, and the names of the first few. */
    public static final class Partitions {
        private final PartitionSample sample;

        private Partitions(PartitionSample sample) {
            this.sample = sample;
        }

        public int count() {
            return sample.getCount();
        }

        public List<String> examples() {
            return sample.getNamesList();
        }

        @Override
        public String toString() {
            return Health.describe(sample);
        }
    }

    private final Health health;
    private final SurveyResponse cluster;

    ClusterHealth(Health health) {
        this.health = health;
        this.cluster = health.cluster();
    }

    /** Whether there are neither problems nor incidents. */
    public boolean isHealthy() {
        return health.isHealthy();
    }

    /** What is wrong now, in sentences for people. */
    public List<String> problems() {
        return List.copyOf(health.problems());
    }

    /** The lost records, unclean elections and set-aside data since {@link Admin#clearIncidents}, in sentences. */
    public List<String> incidents() {
        return List.copyOf(health.incidents());
    }

    /** Empty if no broker answered. */
    public String clusterId() {
        return cluster.getClusterId();
    }

    public OptionalInt controller() {
        return cluster.hasControllerId() ? OptionalInt.of(cluster.getControllerId()) : OptionalInt.empty();
    }

    /** The level is 1 for brokers that report none. */
    public int featureLevel() {
        return Math.max(1, cluster.getFeatureLevel());
    }

    /** Every broker that has ever joined, except those that are decommissioned and gone. */
    public List<BrokerHealth> brokers() {
        return cluster.getBrokersList().stream()
                .filter(broker -> !Health.isGoneForGood(broker))
                .map(broker -> new BrokerHealth(broker, health.whyNotToStop(broker)))
                .toList();
    }

    /** The brokers that count as live, but did not answer. */
    public List<Integer> silentBrokers() {
        return health.silent();
    }

    public int topics() {
        return cluster.getTopics();
    }

    public int partitions() {
        return cluster.getPartitions();
    }

    /** Those without a leader. */
    public Partitions offline() {
        return new Partitions(cluster.getOffline());
    }

    /** Those that have a leader, but refuse {@code acks=all} writes. */
    public Partitions belowMinIsr() {
        return new Partitions(cluster.getBelowMinIsr());
    }

    /** Those that lack an in-sync replica, but still take writes. */
    public Partitions underReplicated() {
        return new Partitions(cluster.getUnderReplicated());
    }

    /** Those that are being reassigned. */
    public Partitions moving() {
        return new Partitions(cluster.getMoving());
    }

    /** Roughly how much the reassignments have left to copy. */
    public long bytesToMove() {
        return health.bytesToMove();
    }

    @Override
    public String toString() {
        return isHealthy() ? "healthy" : "problems " + problems() + ", incidents " + incidents();
    }
}
