package io.tideline.chaos.fault;

import java.util.Locale;
import java.util.Optional;
import java.util.stream.Stream;

/** The faults that {@code --faults} chooses from. */
public enum FaultKind {
    KILL(Harm.PROCESS),
    RESTART(Harm.PROCESS),
    PAUSE(Harm.PROCESS),
    ISOLATE(Harm.NETWORK),
    PARTITION(Harm.NETWORK),
    ONE_WAY(Harm.NETWORK),
    LINK(Harm.NETWORK),
    ZOOKEEPER_LINK(Harm.NETWORK),
    RESET(Harm.NETWORK),
    DELAY(Harm.NETWORK),
    DROP_ACKS(Harm.NETWORK),
    WIPE(Harm.DATA),
    LOSE_TAIL(Harm.DATA),
    ZOOKEEPER_LEADER(Harm.ZOOKEEPER),
    ZOOKEEPER_QUORUM(Harm.ZOOKEEPER);

    enum Harm {
        PROCESS,
        NETWORK,
        DATA,
        ZOOKEEPER
    }

    final Harm harm;

    FaultKind(Harm harm) {
        this.harm = harm;
    }

    public static Optional<FaultKind> named(String name) {
        return Stream.of(values()).filter(kind -> kind.label().equals(name)).findFirst();
    }

    public String label() {
        return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }

    /** What the fault harms: process, network, data or zookeeper. */
    public String family() {
        return harm.name().toLowerCase(Locale.ROOT);
    }

    /** Two data losses at once exceed what replication tolerates, and two ZooKeeper faults need the same processes. */
    boolean mayOverlap(FaultKind other) {
        return harm != other.harm || harm == Harm.PROCESS || harm == Harm.NETWORK;
    }
}
