package io.tideline.testkit.cluster;

/** One process of a local cluster. Each kind is numbered from 1. */
public record Node(Kind kind, int id) {
    public enum Kind {
        BROKER,
        ZOOKEEPER
    }

    public static Node broker(int id) {
        return new Node(Kind.BROKER, id);
    }

    public static Node zooKeeper(int id) {
        return new Node(Kind.ZOOKEEPER, id);
    }

    public boolean isBroker() {
        return kind == Kind.BROKER;
    }

    @Override
    public String toString() {
        return (isBroker() ? "Broker " : "ZooKeeper ") + id;
    }
}
