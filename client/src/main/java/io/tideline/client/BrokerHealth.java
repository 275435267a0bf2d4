package io.tideline.client;

import io.tideline.internal.BrokerSurvey;
import io.tideline.internal.Service;
import java.util.Optional;

/** One broker's part of a {@link ClusterHealth}. */
public final class BrokerHealth {
    /** Later releases may add constants. */
    public enum Status {
        UP,
        /** It is registered, but the controller has not admitted it yet. */
        JOINING,
        /** It is about to exit, or its disk is stuck. */
        STOPPING,
        /** It has died, frozen or been cut off, and its ZooKeeper session has not ended yet. */
        FENCED,
        DOWN
    }

    private final BrokerSurvey broker;
    private final Optional<String> whyNotToStop;

    BrokerHealth(BrokerSurvey broker, Optional<String> whyNotToStop) {
        this.broker = broker;
        this.whyNotToStop = whyNotToStop;
    }

    public int id() {
        return broker.getId();
    }

    /** Its gRPC address, as {@code host:port}. */
    public Optional<String> address() {
        return Optional.of(broker.getAddress()).filter(address -> !address.isEmpty());
    }

    public Optional<String> rack() {
        return Optional.of(broker.getRack()).filter(rack -> !rack.isEmpty());
    }

    public Status status() {
        return switch (broker.getStatus()) {
            case UP -> Status.UP;
            case JOINING -> Status.JOINING;
            case STOPPING -> Status.STOPPING;
            case FENCED -> Status.FENCED;
            case DOWN, UNRECOGNIZED -> Status.DOWN;
        };
    }

    /** Whether it gets no leadership. That includes a decommissioned broker. */
    public boolean isDrained() {
        return broker.getService() == Service.DRAINED || isDecommissioned();
    }

    /** Whether it gets no new replicas. It may still have some. */
    public boolean isDecommissioned() {
        return broker.getService() == Service.RETIRED;
    }

    /** How many partitions it leads. */
    public int leaders() {
        return broker.getLeaders();
    }

    public int replicas() {
        return broker.getReplicas();
    }

    public int inSyncReplicas() {
        return broker.getInSync();
    }

    /** Empty if every partition would go on taking {@code acks=all} writes without it. */
    public Optional<String> whyNotToStop() {
        return whyNotToStop;
    }

    @Override
    public String toString() {
        return id() + " " + status();
    }
}
