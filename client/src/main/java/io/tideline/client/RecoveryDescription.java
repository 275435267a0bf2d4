package io.tideline.client;

import io.tideline.internal.RecoverResponse;
import java.util.List;

/** What a recovery writes to ZooKeeper, from the brokers' copies of the metadata. */
public final class RecoveryDescription {
    private final RecoverResponse plan;

    RecoveryDescription(RecoverResponse plan) {
        this.plan = plan;
    }

    public String clusterId() {
        return plan.getClusterId();
    }

    /** The broker with the newest copy. */
    public int source() {
        return plan.getSource();
    }

    /** The brokers that are waiting for the recovery. */
    public List<Integer> waiting() {
        return plan.getWaitingList();
    }

    /** The brokers that are down, on other disks or left out. They may have a newer copy. */
    public List<Integer> absent() {
        return plan.getAbsentList();
    }

    public int topics() {
        return plan.getTopics();
    }

    public long partitions() {
        return plan.getPartitions();
    }

    /** How many partitions will elect their longest log, uncleanly, because a replica crashed or is absent. */
    public long uncertainPartitions() {
        return plan.getUncertainPartitions();
    }

    public int users() {
        return plan.getUsers();
    }

    public int acls() {
        return plan.getAcls();
    }

    @Override
    public String toString() {
        return "%s from broker %d, without %s".formatted(clusterId(), source(), absent());
    }
}
